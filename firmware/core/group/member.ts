/** What a node keeps for its groups. docs/group-protocol.md argues why the protocol is safe. */
import type { ClockLink } from "../clock.js";
import type { GroupError, Replica } from "../group-api.js";
import type { OrderLink } from "../order/order.js";
import type { Timer } from "../port.js";
import type { GroupPort } from "./port.js";
import type { Entry } from "./wire.js";

/** As `safeUntilMs`: the lease clock is never below it, so nothing is safe. */
export const NEVER_SAFE_MS = 0;

/** One for the node, however many groups it joins. */
export interface GroupState {
  port: GroupPort;
  order: OrderLink;
  clock: ClockLink;
  members: Member[];
  /** Names this boot. It is drawn again until a message has carried it. */
  boot: number;
  hasSpoken?: boolean;
  /** The most that the raw clock can have missed. */
  missedRawMs: number;
  /** Ahead of the order module's only while Storage is too full for that one to follow. */
  lamportTime: number;
  hasWarnedOfStorage?: boolean;
  isClosed?: boolean;
}

/** The node's part in one group. Its timer is the heartbeat. */
export interface Member extends Timer {
  groupName: string;
  leaseMs: number;
  guardMs: number;
  beat: (this: void) => void;
  stream: number;
  cursor: number;
  horizon: number;
  /** The newest echo, and the time on the lease clock until which a grant is safe. */
  echoMs: number;
  safeUntilMs: number;
  refusal?: GroupError;
  lastSequence: number;
  /** This node's operations, oldest first, until each has had its outcome. */
  tasks: Task[];
  /** Lamport's queue: everyone's open requests and unapplied commands, in the total order. */
  queue: Entry[];
  machines: Machine[];
  /** Called with each entry from after the start of the stream, so never with a replayed one. */
  taps: ((this: void, entry: Entry) => void)[];
}

/** An operation. Its timer is a request's time-out, and then the watch on its lease. */
export interface Task extends Timer {
  kind: number;
  subject: string;
  payload: unknown;
  sequence: number;
  stampedAt: number;
  wasSent?: boolean;
  isLogged?: boolean;
  /** A request that was logged before this stream, and so may have gone with an eviction. */
  isFromOldStream?: boolean;
  /** Hears of a failure, and for a command of success too. */
  onOutcome?: (this: void, error: never, state?: unknown) => void;
  /** A request's callback, until it has been called. */
  onGrant?: (this: void, grant: never) => void;
  /** There only while a request is held. */
  onLost?: ((this: void) => void)[];
}

/** A replicated state machine. */
export interface Machine {
  subject: string;
  replica: Replica<unknown, unknown>;
  reducer: (this: void, state: unknown, command: unknown) => unknown;
  /** The state is this text, so that a snapshot of it loses nothing to Espruino's JSON. */
  text: string;
  /** Every command up to this stamp is in the state. */
  appliedUpTo: number;
  /** False until a replay starts, since it has missed the log so far. */
  isFed: boolean;
  /** The pieces so far of a snapshot that is coming in. */
  parts: string;
  sinceSnapshot: number;
  hasUntoldChange?: boolean;
  onChange: ((this: void, state: unknown, command?: unknown) => void)[];
}
