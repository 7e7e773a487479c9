/**
 * What a member of a fixed list keeps. docs/internals/mutex-protocol.md argues why the protocol is
 * safe.
 */
import type { ClockLink } from "../clock.js";
import type { GroupPort } from "../group/port.js";
import type { Grant, LockOptions } from "../group-api.js";
import { NO_STAMP } from "../order/lamport.js";
import type { OrderLink } from "../order/order.js";
import type { Timer } from "../port.js";
import type { Message } from "./wire.js";

export type MutexPort = Pick<
  GroupPort,
  "setTimer" | "callApp" | "toJson" | "fromJson" | "isName" | "filter" | "warn"
>;

/** Its timer looks for grants after the app has withdrawn a request. */
export interface Member extends Timer {
  order: OrderLink;
  clock: ClockLink;
  /** A member's id completes it. */
  topicStem: string;
  /** All the ids, sorted and joined. */
  roster: string;
  /** This member's place among them. */
  rank: number;
  boot: number;
  links: Link[];
  /** Lamport's queue: everyone's open requests, in the total order. It is replaced, never changed. */
  queue: Request[];
  lastWarning?: string;
  isClosed?: boolean;
}

/** The channels to and from one boot of another member. Its timer resends. */
export interface Link extends Timer {
  id: string;
  rank: number;
  /** `NO_BOOT` until one has been heard of. */
  boot: number;
  /** That boot has answered this one. */
  isOpen: boolean;
  takenCount: number;
  /** The stamp of the last message taken. */
  heardStamp: number;
  /** The messages with no receipt yet, how many came before them, and how many of them are out. */
  outbox: Message[];
  receiptCount: number;
  outCount: number;
  resendMs: number;
  isResendDue?: boolean;
  receiptTimer: Timer;
  isReceiptDue?: boolean;
}

/** Its timer is the time-out. */
export interface Request extends Timer {
  stampedAt: number;
  /** Its member's. */
  rank: number;
  subject: string;
  /** These are only on this member's own, while it waits. */
  onGrant?: (this: void, grant: Grant) => void;
  onFail?: LockOptions["onFail"];
  isHeld?: boolean;
}

/** Lamport's IR1 and IR2. A full store throws, so take the stamp before changing anything. */
export function tick(member: Member, heardStamp: number): number {
  return member.order.raise(Math.max(member.order.raise(NO_STAMP), heardStamp) + 1);
}
