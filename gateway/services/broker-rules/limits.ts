import { DELIVERY_LIMITS } from "./delivery-limits.js";

export interface Rate {
  perSecond: number;
  /** What may come at once, after a rest. */
  burst: number;
}

/** What a message counts beyond its topic and payload, so that tiny ones fill a limit too. */
export const OVERHEAD_BYTES = 256;

/** docs/internals/limits.md states these. Each rate is for one login, over all its connections. */
export const DEFAULT_LIMITS = {
  /** Logged in or not. One more is closed at once. */
  connectionsMax: 25_000,
  /** One more closes the oldest, so that idle sockets cannot keep a board out. */
  pendingLoginsMax: 12_000,
  /** One more is refused, unless it replaces one with its client id. */
  connectionsPerLoginMax: 64,
  /** For one connection. One more fails in its SUBACK. */
  subscriptionsMax: 256,
  filterLengthMax: 512,
  /** Only logins with the right password count, so that a stranger cannot lock a board out. */
  loginRate: { perSecond: 5, burst: 200 },
  /** Past either, the login's sockets are not read until it is within the rate again. */
  packetRate: { perSecond: 1000, burst: 5000 },
  byteRate: { perSecond: 1024 * 1024, burst: 16 * 1024 * 1024 },
  /** Past these, the message is dropped. A board asks 40 times a second at the very most. */
  requestRate: { perSecond: 200, burst: 2000 },
  eventRate: { perSecond: 100, burst: 20_000 },
  /** A connection that has not sent its login by then is closed. */
  loginMsMax: 10_000,
  /** A longer login, will included, closes the connection. */
  loginBytesMax: 8 * 1024,
  /** A longer packet closes the connection. */
  packetBytesMax: 256 * 1024,
  /** So much of a connection is taken from its socket before it is parsed. */
  readAheadBytesMax: 1024 * 1024,
  /** A client with more than either waiting to be sent to it is disconnected. */
  backlogBytesMax: 2 * 1024 * 1024,
  backlogPacketsMax: 25_000,
  /** A connection whose QoS 1 message was refused is closed after this. */
  refusedMsMax: 10_000,
  ...DELIVERY_LIMITS,
};

export type BrokerLimits = typeof DEFAULT_LIMITS;
