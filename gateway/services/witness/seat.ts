/** The witness's side of one member's channel: its lease, and the batches that it is sent. */
import type { Batch, GroupLog } from "./log.js";
import type { MemberReport } from "./member-message.js";

/** The stored facts of one boot of one id. They outlive its membership, for when it rejoins. */
export interface BootRow {
  stream: number;
  loggedSequence: number;
  leaseMs: number;
  isMember: boolean;
  /** Its newest report, for telling a replay from a rejoin after it has gone. */
  lastBeatMs: number;
  /** A boot that rejoins is on trial, and no horizon waits for it, until it acknowledges this. */
  trialStamp?: number;
}

/** Members renew five times a lease. A report this long after the last message always gets one. */
const REPLY_SHARE_OF_LEASE = 1 / 10;

export class Seat {
  /** As the disk has them. Only these are ever told to the member. */
  durable: BootRow | undefined;
  /** All of the member's later operations will be stamped later than this. */
  heardStamp: number;
  cursor = 0;
  expiresAtMs: number;
  /** It has broken the protocol, and its lease is left to run out. */
  isBarred = false;
  private echoMs = 0;
  private newestBeatMs = -1;
  /** What the member had to read at its last renewal, and how far it was. */
  private owedIndex = 0;
  private renewedAtCursor = 0;
  /** The group's highest stamp at its last renewal, and its own last stored operation. */
  private owedStamp = 0;
  private renewedAtSequence = 0;
  private isBatchOut = false;
  private isOwedReply = false;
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

  restartStream(stream: number, heardStamp: number): void {
    this.row.stream = stream;
    this.heardStamp = heardStamp;
    this.cursor = this.renewedAtCursor = 0;
    this.isBatchOut = false;
  }

  get isOnTrial(): boolean {
    return this.row.trialStamp !== undefined;
  }

  /** A member that stops reading or acknowledging would hold up the group, so it gets no lease. */
  hear(report: MemberReport, durableEnd: number, highestStamp: number, nowMs: number): void {
    const isCurrent = report.stream === this.row.stream;
    if (isCurrent && report.cursor > this.cursor && report.cursor <= durableEnd) {
      this.cursor = report.cursor;
      this.isBatchOut = false;
    }
    if (report.beatMs <= this.newestBeatMs) return;
    const isFirst = this.newestBeatMs < 0;
    const isReading = this.cursor >= this.owedIndex || this.cursor > this.renewedAtCursor;
    this.newestBeatMs = report.beatMs;
    this.row.lastBeatMs = Math.max(this.row.lastBeatMs, report.beatMs);
    this.isOwedReply = true;
    if (this.isBarred || !(isFirst || (isCurrent && isReading && this.keepsUp(report)))) return;
    this.echoMs = report.beatMs;
    this.expiresAtMs = nowMs + this.row.leaseMs;
    this.owedIndex = durableEnd;
    this.renewedAtCursor = this.cursor;
    this.owedStamp = highestStamp;
    this.renewedAtSequence = (this.durable ?? this.row).loggedSequence;
  }

  /** It cannot acknowledge while it has operations to log, so getting one logged will do. */
  private keepsUp({ operation, stamp }: MemberReport): boolean {
    const promisedStamp = Math.max(this.heardStamp, operation ? 0 : stamp);
    return promisedStamp >= this.owedStamp || this.row.loggedSequence > this.renewedAtSequence;
  }

  /** The member's own fields of its next message, and its batch, if one is due. */
  takeNext(
    log: GroupLog,
    durableEnd: number,
    nowMs: number,
  ):
    | { head: [stream: number, echoMs: number, loggedSequence: number]; from: number; batch: Batch }
    | undefined {
    const { durable, cursor } = this;
    // After a start, the cursor is unknown until the member has been heard.
    if (durable?.stream !== this.row.stream || this.newestBeatMs < 0) return undefined;
    const hasNews = !this.isBatchOut && cursor < durableEnd;
    const isOverdue = nowMs - this.sentAtMs >= this.row.leaseMs * REPLY_SHARE_OF_LEASE;
    if (!hasNews && !(this.isOwedReply && isOverdue)) return undefined;
    // A batch stops at the join, so that the member can tell history from news.
    const batch = log.read(cursor, cursor < durable.stream ? durable.stream : durableEnd);
    this.isBatchOut = batch.to > cursor;
    this.isOwedReply = false;
    this.sentAtMs = nowMs;
    return { head: [durable.stream, this.echoMs, durable.loggedSequence], from: cursor, batch };
  }
}
