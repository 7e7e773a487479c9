/** The witness's side of one boot's reading of one replica. None of it is stored. */
import {
  BASE,
  COMMANDS,
  DISAGREES,
  type Entry,
  NO_DIGEST,
  NO_SEQUENCE,
  NO_TROUBLE,
  type AnswerFields,
} from "../../../firmware/core/replica/wire.js";
import type { CommandRow, ReplicaLog } from "./replica-log.js";
import type { ReplicaReport } from "./replica-message.js";

/** With an answer's other fields, these fit NodeMCU's 1,024-byte packets. */
export const BODY_AND_LINEAGE_BYTES_MAX = 770;
const BATCH_BYTES_MAX = 680;
const PIECE_LENGTH_MAX = 340;
/** A member holds a whole batch parsed, so it gets one command for each so much of its `sizeMax`. */
const SIZE_PER_ENTRY = 400;

export type Body = [kind: AnswerFields[9], body: AnswerFields[10]];

/**
 * `astray` has to load the base: it is behind it, or its state is not the one that is stored.
 * `ahead` has read commands that the file has lost.
 */
export type Standing = "reading" | "astray" | "ahead";

export class Reader {
  standing: Standing = "astray";
  /** Commands up to here are history to it. */
  historyEnd = 0;
  /** For its app. It is sent, with nothing else, until it has been acted on. */
  notice = "";
  noticeSerial: number | undefined;
  /** It is to read again from the base, in case its own result was an accident. */
  mustReread = false;
  isFirst = true;
  /** Its report has had no answer yet, and may need one though there is nothing to read. */
  hasAsked = true;
  /** It has been sent something that it must act on, and so is sent no more until it has. */
  isBusy = false;
  hasHeardOfStoring = false;
  answeredAtMs = -Infinity;
  /** Its member has read past the last answer, or past where that would have been. */
  isPastAnswer = (): boolean => true;
  /** When its upload stalled. It is asked for no other for a lease, nor until it shows that it hears. */
  stalledAtMs: number | undefined;
  hasHeardOfInitials = false;
  toldResetAt = 0;
  wasUnseated = false;
  /** What its login is charged for it. */
  heldBytes = 0;

  constructor(
    readonly id: string,
    readonly boot: number,
    readonly leaseMs: number,
    public report: ReplicaReport,
  ) {}

  get isStopped(): boolean {
    return this.report.trouble !== NO_TROUBLE;
  }

  /** The command whose stored digest is not what it gets. */
  dissentIn(log: ReplicaLog): number | undefined {
    const { trouble, position, otherDigest } = this.report;
    const stored = log.digestAt(position + 1);
    const differs = trouble === DISAGREES && stored !== NO_DIGEST && stored !== otherDigest;
    return differs && this.standing === "reading" ? position + 1 : undefined;
  }

  submitted(row: CommandRow): boolean {
    return row.id === this.id && row.boot === this.boot;
  }

  nextPiece({ base, baseDigest }: ReplicaLog): Body {
    const { position, version, text = "" } = base;
    const offset = this.report.otherDigest === baseDigest ? this.report.loadedLength : 0;
    const from = offset < text.length ? offset : 0;
    const piece = text.slice(from, from + PIECE_LENGTH_MAX);
    return [BASE, [position, version, baseDigest, text.length, from, piece]];
  }

  /** As many commands as fit a message, up to `end`. None after `digestedEnd` goes with a digest. */
  nextCommands(log: ReplicaLog, digestedEnd: number, end: number): Body | undefined {
    const entries: Entry[] = [];
    const countMax = this.isStopped ? 1 : this.report.sizeMax / SIZE_PER_ENTRY;
    let bytes = 0;
    for (let position = this.report.position + 1; position <= end; position++) {
      const row = log.at(position) as CommandRow;
      const entry: Entry = [
        row.isRejected ? "" : row.text,
        row.isRejected ? 0 : row.version,
        this.submitted(row) ? row.sequence : NO_SEQUENCE,
        position > digestedEnd ? NO_DIGEST : log.digestAt(position),
      ];
      bytes += JSON.stringify(entry).length + 1;
      if (bytes > BATCH_BYTES_MAX && entries.length > 0) break;
      entries.push(entry);
      if (this.submitted(row) || entries.length >= countMax) break;
    }
    return entries.length > 0 ? [COMMANDS, entries] : undefined;
  }
}
