import type { Settings } from "../core/api.js";
import type { Emitter } from "../core/events.js";
import type { Requested } from "./parts.js";

/** What every kind of clock has. */
interface NamedState extends Emitter {
  id: string;
  prefix: string;
}

/** What the connection and the raw clock ask of the clock above them, whichever kind it is. */
interface ClockPort {
  joinNetwork(state: NamedState, done: Reached): void;
  loginFields(state: NamedState): Bytes[];
  /** One of the two in mqtt-packets.ts. A peer's own messages are short. */
  writePacket(socket: Socket, header: number, fields: Bytes[], text: string): number;
  /** The topic of messages for this board's clock alone. */
  inboxTopic(state: NamedState): string;
  /** A connection's first, which has the inbox. */
  ownSubscription(state: NamedState): Requested;
  /** Whether a packet with no topic, and this after its id, refuses a subscription's first filter. */
  isRefusal(codes?: string): boolean;
  /** No gateway keeps a row for a peer, so it has none. */
  hasDesk: boolean;
  /** There is no text if it was too long. */
  takeDesk(text?: string): void;
  /** A packet has been handled. */
  reportIfDue(): void;
  /** Whether these whole packets are best left unread. */
  isSkipped(chunk: string): boolean;
  /** Bytes have come. What they hold is handed over next. */
  takeArrival(state: NamedState, arrivedRawMs: number): void;
  takeInbox(state: NamedState, text: string, arrivedRawMs: number): void;
  /** Something other than a plain message has just been written. */
  takeSent(state: NamedState): void;
  takeConnected(state: NamedState): void;
  takeDisconnected(state: NamedState, cause: string): void;
  hasConnected(state: NamedState): boolean;
  /** The raw clock has missed up to `lostMs`. */
  takeLostTime(state: NamedState, lostMs: number): void;
  /** The raw clock has missed an unknown time. */
  takeBrokenClock(state: NamedState): void;
}

/** This boot's one clock. The module's entry fills it in. */
export const running = {} as {
  state: NamedState;
  /** The build turns each call through it into a direct one. */
  port: ClockPort;
  overrides?: Partial<Settings>;
  packetBytesMax: number;
  /** `getTime()` as the last write was known to have left. */
  drainedS: number;
};
