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

/** The fields of a `WitnessMessage` after its channel. */
type SeatFields = WitnessMessage extends [unknown, unknown, unknown, unknown, ...infer Rest]
  ? Rest
  : never;

/** A report this long after the last message always gets one. */
const REPLY_SHARE_OF_LEASE = 1 / (2 * BEATS_PER_LEASE);

export class Seat {
  stored: StoredSeat | undefined;
  /** All of the member's later operations will be stamped later than this. */
  heardStamp: number;
  expiresAtMs: number;
  /** The operation that was in flight when this run began. */
  resentSequence: number | undefined;
  private heardMark = 0;
  private echoMs = 0;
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
  private toldStamp = 0;
  private sentAtMs = -Infinity;

  constructor(
    readonly id: string,
    readonly boot: number,
    readonly row: BootRow,
    heardStamp: number,
    nowMs: number,
  ) {
    this.heardStamp = heardStamp;
    this.expiresAtMs = nowMs + row.leaseMs;
  }

  get isOnTrial(): boolean {
    return this.row.trialStamp !== undefined;
  }

  /** It has yet to show that it has heard of this seat. */
  get isJoining(): boolean {
    return this.heardMark < this.row.stream;
  }

  /**
   * False of a report that a newer one has overtaken. A member that stops hearing or acknowledging
   * would hold up the group, so it gets no lease.
   */
  hear(report: MemberReport, highestStamp: number, nowMs: number): boolean {
    if (report.beatMs < this.newestBeatMs) return false;
    this.heardMark = Math.max(this.heardMark, report.mark);
    if (report.beatMs === this.newestBeatMs) return true;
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

  /** Its next message, if one is due. */
  takeFields(
    highestStamp: number,
    refusal: string | undefined,
    nowMs: number,
  ): SeatFields | undefined {
    const { stored } = this;
    // After a start there is no beat to echo until the member has been heard.
    if (!stored || this.newestBeatMs < 0) return undefined;
    const isAwaited = highestStamp > Math.max(this.heardStamp, this.toldStamp);
    const isOverdue = nowMs - this.sentAtMs >= this.row.leaseMs * REPLY_SHARE_OF_LEASE;
    if (!this.hasNews && !isAwaited && !(this.isOwedReply && isOverdue)) return undefined;
    this.hasNews = this.isOwedReply = false;
    this.toldStamp = highestStamp;
    this.sentAtMs = nowMs;
    return [
      stored.mark,
      this.echoMs,
      stored.loggedSequence,
      highestStamp,
      refusal ?? NO_REFUSAL,
      stored.verdict ?? NO_REFUSAL,
      stored.requests,
    ];
  }

  /** It cannot acknowledge while it has operations to log, so getting one logged will do. */
  private keepsUp({ operation, stamp }: MemberReport): boolean {
    const promisedStamp = Math.max(this.heardStamp, operation ? 0 : stamp);
    return promisedStamp >= this.owedStamp || this.row.loggedSequence > this.renewedAtSequence;
  }
}
