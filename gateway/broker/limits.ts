export const DEFAULT_LIMITS = {
  /** A connection that has not sent its login by then is closed. */
  loginMsMax: 10_000,
  /** A longer login, will included, closes the connection. */
  loginBytesMax: 8 * 1024,
  /** A longer packet closes the connection. */
  packetBytesMax: 256 * 1024,
  /** A client with more than this waiting to be sent to it is disconnected. */
  backlogBytesMax: 2 * 1024 * 1024,
  /** A retained publish that would exceed this total closes the connection. */
  retainedBytesMax: 16 * 1024 * 1024,
};

export type BrokerLimits = typeof DEFAULT_LIMITS;
