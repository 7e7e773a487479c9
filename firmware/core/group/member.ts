/**
 * What a node keeps for its groups. docs/internals/group-protocol.md argues why the protocol is
 * safe.
 */
import type { ClockLink } from "../clock.js";
import type { OrderLink } from "../order/order.js";
import type { Timer } from "../port.js";
import type { GroupPort } from "./port.js";
import type { GroupMessage } from "./wire.js";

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

/** The node's part in one group. Its timer is the heartbeat, and the watch on its lease. */
export interface Member extends Timer {
  groupName: string;
  leaseMs: number;
  guardMs: number;
  onTimer: (this: void) => void;
  /** These three are from the newest message of the witness. */
  mark: number;
  loggedSequence: number;
  echoMs: number;
  refusal?: string;
  /** The last of the group's stamps that it has promised because it was asked to. */
  answeredStamp: number;
  /** The time on the lease clock until which a grant is safe. */
  safeUntilMs: number;
  lastSequence: number;
  /** The clock's, when this member last looked. */
  uncaughtCount?: number;
  /** Oldest first: a request until it is released, and any other operation until it is logged. */
  tasks: Task[];
  /** Each is set by the module that speaks on that channel. */
  onReplica?: (this: void, message: GroupMessage) => void;
  onSeated?: (this: void) => void;
  onNotes?: (this: void, message: GroupMessage) => void;
}

/** An operation. Its timer is a request's time-out, then the end of its hold, then its guard. */
export interface Task extends Timer {
  kind: number;
  subject: string;
  payload?: unknown;
  sequence: number;
  stampedAt: number;
  timesSent: number;
  /** Hears of a failure. For any operation but a request, it also hears that it has been logged. */
  onOutcome?: (this: void, error: never) => void;
  /** A request's callback, until it has been called. */
  onGrant?: (this: void, grant: never) => void;
  holdMsMax?: number;
  /** As the witness last showed it, until the app has been given it. */
  token?: number;
  /** On the lease clock, once a hold has a limit. */
  heldUntilMs?: number;
  /** There only while a request is held. */
  onLost?: ((this: void) => void)[];
}

/**
 * What the modules that are built on a group get of it.
 * @noSelf
 */
export interface MemberLink {
  linkedMember: Member;
  linkedClock: ClockLink;
  /** Takes on an operation, and sets its `sequence`. When it is refused, `onOutcome` hears that later. */
  offer(task: Partial<Task>): boolean;
  /** It does nothing before the member has a seat, or once the clock is closed. */
  sendOn(channel: number, fields: unknown[]): void;
}
