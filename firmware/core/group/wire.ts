/** The group's messages, which docs/group-protocol.md specifies. Both ends take these from here. */

/** Each topic is `<prefix><kind><member id>`, but the last, which ends in the group's name. */
export const MEMBER_TOPIC = "/member/";
export const WITNESS_TOPIC = "/witness/";
export const GROUP_STATUS_TOPIC = "/groups/";

/** What a member can ask, and the log can hold. The comment is the payload. */
export const REQUEST = 1; // The request's own sequence number
export const RELEASE = 2; // That of the request
export const COMMAND = 3; // `[command]` as JSON text
export const SNAPSHOT = 4; // A `Snapshot`; relayed without
export const NOTE = 5; // `[value]` as JSON text, for other modules, which members get in log order
/** Only asked. */
export const REPLAY = 6;
export const LEAVE = 7;
/** Only in the log. The stamp of a horizon is one that every member has been heard beyond. */
export const HORIZON = 8;
export const LEFT = 9;
export const STATE_PART = 10; // A piece of a snapshot's text
export const STATE_END = 11; // Its last piece

/** The name of a note to which the witness adds the members' ids. */
export const ROLL_CALL_NOTE = "roll-call";

export type Entry = [kind: number, id: string, stamp: number, name: string, payload: unknown];
export const KIND = 0;
export const ID = 1;
export const STAMP = 2;
export const NAME = 3;
export const PAYLOAD = 4;

export type Operation = [sequence: number, kind: number, name: string, payload: unknown];
export const OPERATION_SEQUENCE = 0;

/** The last stamp that it covers, and `[state]` as JSON text. */
export type Snapshot = [upTo: number, text: string];
export const SNAPSHOT_UP_TO = 0;

/** What stands in a field that has nothing to say. A real stream is a log index, from 1. */
export const NO_STREAM = 0;
export const NO_OPERATION = 0;
export const NO_REFUSAL = 0;

/** A renewal of the lease, an acknowledgement, and at most one operation. */
export type MemberMessage = [
  format: number,
  group: string,
  boot: number,
  /** The member's lease clock, which the witness echoes. */
  beatMs: number,
  leaseMs: number,
  /** The index of the member's join, or NO_STREAM before it has one. */
  stream: number,
  /** It has taken in the log up to this index. */
  cursor: number,
  /** The operation's stamp. Either way, all of its later operations will be stamped later. */
  stamp: number,
  operation: Operation | typeof NO_OPERATION,
];
export const MEMBER_FIELD_COUNT = 9;

export type WitnessMessage = [
  format: number,
  group: string,
  boot: number,
  /** NO_STREAM while the member is not admitted. */
  stream: number,
  echoMs: number,
  /** The last operation of this boot that is safely logged, or FORGOTTEN. */
  loggedSequence: number,
  /** The highest stamp in the group. */
  stamp: number,
  /** `entries` are all that the log holds after this index, up to the next. */
  from: number,
  to: number,
  entries: Entry[],
  refusal: "group full" | "log full" | typeof NO_REFUSAL,
];
export const WITNESS_GROUP = 1;
export const WITNESS_BOOT = 2;
export const WITNESS_STREAM = 3;
export const WITNESS_ECHO_MS = 4;
export const WITNESS_LOGGED_SEQUENCE = 5;
export const WITNESS_STAMP = 6;
export const WITNESS_FROM = 7;
export const WITNESS_TO = 8;
export const WITNESS_ENTRIES = 9;
export const WITNESS_REFUSAL = 10;

/** The witness cannot tell whether this boot's last operation was logged. */
export const FORGOTTEN = -1;

export const MEMBERS_MAX = 16;
export const LEASE_MS_MIN = 1000;
export const LEASE_MS_MAX = 600_000;
/** As it stands in a message, so that an entry always fits the smallest board's packet. */
export const COMMAND_BYTES_MAX = 700;
export const STATE_BYTES_MAX = 16_000;
export const OPERATIONS_MAX = 32;
