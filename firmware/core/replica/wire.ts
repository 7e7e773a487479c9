/**
 * The replicas' messages, which docs/internals/replica-protocol.md specifies. Each follows the four
 * fields that begin every group message.
 */

/** Why a member has stopped at a command. It tries again by itself. */
export const NO_TROUBLE = 0;
export const OUT_OF_MEMORY = 1;
export const OLD_VERSION = 2;
export const DISAGREES = 3;
export const TOO_SLOW = 4;

/** What became of the command at a member's position, while its digest is not known to be stored. */
export const SETTLED = 0;
export const APPLIED = 1;
export const THREW = 2;
export const OUTGREW = 3;

/** What stands in a field that has nothing to say. */
export const NO_DIGEST = -1;
export const NO_SEQUENCE = 0;
export const NO_LIMIT = 0;

/** Where a member is in one replica's log. */
export type ReportFields = [
  name: string,
  /** How many of the witness's answers it has acted on. Only an answer to this count is taken. */
  serial: number,
  version: number,
  /** The largest state that its memory can take. */
  sizeMax: number,
  /** The witness's summary of the history that it has read, or "". */
  epoch: string,
  position: number,
  digest: number,
  outcome: number,
  trouble: number,
  /** What it made of the command that it disagrees on, or that of the state that it is loading. */
  otherDigest: number,
  /** How much it has of that state. */
  loadedLength: number,
  /** Its oldest logged command that has had no outcome. */
  awaitedSequence: number,
  /** A piece of its state's text, which is empty unless it is asked for or the text is short. */
  offset: number,
  piece: string,
  /** The most work that it can do in one step, and keep its lease. */
  workMax: number,
];
export const REPORT_FIELD_COUNT = 15;

/** A state no longer than this goes with every report, and so never has to be asked for. */
export const SHORT_STATE_LENGTH_MAX = 80;

/** What an answer carries. */
export const NOTHING = 0;
export const COMMANDS = 1;
export const BASE = 2;
export const UPLOAD = 3;

/** The text is empty if the command was rejected. Only a batch's last can have no digest, or be the reader's own. */
export type Entry = [text: string, version: number, ownSequence: number, digest: number];
export const ENTRY_TEXT = 0;
export const ENTRY_VERSION = 1;
export const ENTRY_OWN_SEQUENCE = 2;
export const ENTRY_DIGEST = 3;

/** A piece of the state that the log starts from. With a length of 0, that is the app's `initial`. */
export type BasePiece = [
  position: number,
  version: number,
  digest: number,
  length: number,
  offset: number,
  piece: string,
];
export const BASE_POSITION = 0;
export const BASE_VERSION = 1;
export const BASE_DIGEST = 2;
export const BASE_LENGTH = 3;
export const BASE_OFFSET = 4;
export const BASE_PIECE = 5;

export type AnswerFields = [
  name: string,
  serial: number,
  epoch: string,
  /** Commands up to here are history, which the app hears of only as a sum. */
  historyEnd: number,
  sizeMax: number,
  /** 1 if the witness had not heard of this reader, and so may not know its other replicas either. */
  isFirst: number,
  /** 1 if the digest in the report is on the disk. */
  isStored: number,
  /** The awaited command, if the member will not find it in the log. */
  missingSequence: number,
  /** For the app's `error` listeners, or "". */
  notice: string,
  kind: number,
  /** For `UPLOAD`, the offset that is wanted. */
  body: Entry[] | BasePiece | number,
  workMax: number,
];
export type Answer = [
  format: number,
  group: string,
  boot: number,
  channel: number,
  ...AnswerFields,
];
export const ANSWER_NAME = 4;
export const ANSWER_SERIAL = 5;
export const ANSWER_EPOCH = 6;
export const ANSWER_HISTORY_END = 7;
export const ANSWER_SIZE_MAX = 8;
export const ANSWER_IS_FIRST = 9;
export const ANSWER_IS_STORED = 10;
export const ANSWER_MISSING_SEQUENCE = 11;
export const ANSWER_NOTICE = 12;
export const ANSWER_KIND = 13;
export const ANSWER_BODY = 14;
export const ANSWER_WORK_MAX = 15;

/** A command's payload on the seat's channel. */
export type CommandPayload = [version: number, text: string];

/** As quoted JSON, so that an entry always fits the smallest board's packet. */
export const COMMAND_TEXT_BYTES_MAX = 696;
/** The most that any member is allowed, in the measure of `sizeOf`. */
export const STATE_SIZE_MAX = 160_000;
/** The same by `workOf`, which no state of that size reaches. */
export const STATE_WORK_MAX = 100_000_000;
export const VERSION_DEFAULT = 1;
export const VERSION_MAX = 1_000_000;
