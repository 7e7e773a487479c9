/** The witness's side of one member's channel: its lease, and what it has been told. */
import {
  BEATS_PER_LEASE,
  NO_REFUSAL,
  type WitnessMessage,
} from "../../../firmware/core/group/wire.js";
import type { MemberReport } from "./member-message.js";

/** The stored facts of one boot of one id. They outlive its membership, for when it rejoins. */
export interface BootRow {
  /** The group's mark when it was given its seat. */
  stream: number;
  loggedSequence: number;
  /** Why that operation was refused. */
  verdict?: string;
  leaseMs: number;
  isMember: boolean;
  /** Its newest report, for telling a replay from a rejoin after it has gone. */
  lastBeatMs: number;
  /** It is on trial, and no horizon waits for it, until it acknowledges this. */
  trialStamp?: number;
  /** The file has lost writes, and this boot has not been heard since. */
  isStale?: boolean;
  /** An operation that may have been logged in what was lost. */
  doubtedSequence?: number;
}

/** What the disk has of a seat. Only this is ever told to the member. */
export interface StoredSeat {
  mark: number;
  loggedSequence: number;
  verdict: string | undefined;
  /** A sequence, then its token, and so on. */
  requests: number[];
}

/** A place in the stream to a member. A message with a later echo or mark went after it. */
export interface Place {
  beatMs: number;
  mark: number;
}

/** The fields of a `WitnessMessage` after its channel. */
type SeatFields = WitnessMessage extends [unknown, unknown, unknown, unknown, ...infer Rest]
  ? Rest
  : never;

/** A report this long after the last message always gets one. */
const REPLY_SHARE_OF_LEASE = 1 / (2 * BEATS_PER_LEASE);
/** How long Linux keeps back the TCP acknowledgement of a message that gets no answer. */
const DELAYED_ACK_MS = 40;
/** A member counts as quick for this long after it has shown that it is. */
const QUICK_MS = 1000;

export class Seat {
  stored: StoredSeat | undefined;
  /** All of the member's later operations will be stamped later than this. */
  heardStamp: number;
  expiresAtMs: number;
  /** The operation that was in flight when this run began. */
  resentSequence: number | undefined;
  /** It has shown what it had in flight. */
  hasReturned = false;
  wasSeatedBefore = true;
  /** The last operation whose first sending came while it was joining. */
  firstSending: { sequence: number; beatMs: number } | undefined;
  /** A report with a lower mark may have been sent before this seat was given. */
  joiningMark: number;
  loggedAtMs = -Infinity;
  private heardMark = 0;
  private echoMs = 0;
  private heardEchoMs = 0;
  private newestBeatMs = -1;
  /** What the member had to hear at its last renewal, and how far it was. */
  private owedMark = 0;
  private renewedAtMark = 0;
  /** The group's highest stamp at its last renewal, and its own last stored operation. */
  private owedStamp = 0;
  private renewedAtSequence = 0;
  private wasSpared = false;
  private hasNews = false;
  private isOwedReply = false;
  private askedStamp = 0;
  private sentAtMs = -Infinity;
  private askedAtMs = -Infinity;
  private quickUntilMs = -Infinity;

  constructor(
    readonly id: string,
    readonly boot: number,
    readonly row: BootRow,
    heardStamp: number,
    nowMs: number,
  ) {
    this.heardStamp = heardStamp;
    this.joiningMark = row.stream;
    this.expiresAtMs = nowMs + row.leaseMs;
  }

  get isOnTrial(): boolean {
    return this.row.trialStamp !== undefined;
  }

  /** It has yet to show that it has heard of this seat. */
  get isJoining(): boolean {
    return this.heardMark < this.joiningMark;
  }

  /**
   * Espruino cannot turn Nagle's algorithm off, so a message with no answer holds up the board's next.
   * A member that is quicker than that wait gets an answer to each. A slower one would lose by it.
   */
  isQuick(nowMs: number): boolean {
    return nowMs < this.quickUntilMs;
  }

  /** Take it as a message goes, on any channel. */
  get place(): Place {
    return { beatMs: this.newestBeatMs, mark: this.stored?.mark ?? this.row.stream };
  }

  /** Until it has, a message that went there may merely be waiting its turn, and is not sent again. */
  hasReadPast({ beatMs, mark }: Place): boolean {
    return this.heardEchoMs > beatMs || this.heardMark > mark;
  }

  /**
   * False of a report that a newer one has overtaken. A member that stops hearing or acknowledging
   * would hold up the group, so it gets no lease.
   */
  hear(report: MemberReport, highestStamp: number, nowMs: number): boolean {
    if (report.beatMs < this.newestBeatMs) return false;
    this.heardMark = Math.max(this.heardMark, report.mark);
    this.heardEchoMs = Math.max(this.heardEchoMs, report.echoMs);
    if (report.beatMs === this.newestBeatMs) return true;
    const isAnswer = this.askedStamp > this.heardStamp && report.stamp >= this.askedStamp;
    if (isAnswer && nowMs - this.askedAtMs < DELAYED_ACK_MS) this.quickUntilMs = nowMs + QUICK_MS;
    const isFirst = this.newestBeatMs < 0;
    const isHearing = this.heardMark >= this.owedMark || this.heardMark > this.renewedAtMark;
    this.newestBeatMs = report.beatMs;
    this.row.lastBeatMs = Math.max(this.row.lastBeatMs, report.beatMs);
    this.isOwedReply = true;
    if (!(isFirst || (!this.isJoining && isHearing && this.keepsUp(report)))) return true;
    this.echoMs = report.beatMs;
    this.expiresAtMs = nowMs + this.row.leaseMs;
    this.wasSpared = false;
    this.owedMark = this.stored?.mark ?? 0;
    this.renewedAtMark = this.heardMark;
    this.owedStamp = highestStamp;
    this.renewedAtSequence = (this.stored ?? this.row).loggedSequence;
    return true;
  }

  /** A whole lease from now, but only once between renewals, or a dead member could stay for good. */
  spare(nowMs: number): void {
    if (!this.wasSpared) this.expiresAtMs = nowMs + this.row.leaseMs;
    this.wasSpared = true;
  }

  confirm(stored: StoredSeat): void {
    const before = this.stored;
    this.hasNews ||=
      before?.loggedSequence !== stored.loggedSequence ||
      stored.requests.some((value, at) => value !== before.requests[at]);
    this.stored = stored;
  }

  /** Its next message, if one is due. The group waits for promises up to `neededStamp`. */
  takeFields(
    highestStamp: number,
    neededStamp: number,
    refusal: string | undefined,
    nowMs: number,
  ): SeatFields | undefined {
    const { stored } = this;
    // After a start there is no beat to echo until the member has been heard.
    if (!stored || this.newestBeatMs < 0) return undefined;
    const isAsked =
      this.isJoining || this.isOnTrial || Math.min(neededStamp, highestStamp) > this.heardStamp;
    // One question at a time, so a slow member answers for many operations at once.
    const isAwaited =
      isAsked && highestStamp > this.heardStamp && this.heardStamp >= this.askedStamp;
    // While its operation is being written, the news of that will carry the renewal.
    const isWriting = this.row.loggedSequence > stored.loggedSequence;
    const sinceMs = isWriting ? this.loggedAtMs : this.sentAtMs;
    const isOverdue = nowMs - sinceMs >= this.row.leaseMs * REPLY_SHARE_OF_LEASE;
    const isReplyDue = this.isOwedReply && (isOverdue || (!isWriting && this.isQuick(nowMs)));
    if (!this.hasNews && !isAwaited && !isReplyDue) return undefined;
    this.hasNews = this.isOwedReply = false;
    this.askedStamp = isAsked ? highestStamp : 0;
    if (isAwaited) this.askedAtMs = nowMs;
    this.sentAtMs = nowMs;
    return [
      stored.mark,
      this.echoMs,
      stored.loggedSequence,
      highestStamp,
      refusal ?? NO_REFUSAL,
      stored.verdict ?? NO_REFUSAL,
      Number(isAsked),
      stored.requests,
    ];
  }

  /** It cannot acknowledge while it has operations to log, so getting one logged will do. */
  private keepsUp({ operation, stamp }: MemberReport): boolean {
    const promisedStamp = Math.max(this.heardStamp, operation ? 0 : stamp);
    return promisedStamp >= this.owedStamp || this.row.loggedSequence > this.renewedAtSequence;
  }
}
