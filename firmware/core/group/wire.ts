/**
 * The group's messages, which docs/internals/group-protocol.md specifies. Both ends take these from
 * here.
 */

/** Each topic is `<prefix><kind><member id>`, but the last, which ends in the group's name. */
export const MEMBER_TOPIC = "/member/";
export const WITNESS_TOPIC = "/witness/";
export const GROUP_STATUS_TOPIC = "/groups/";

export const GROUP_FORMAT = 2;

/** Every message, either way. Its channel says what the other fields are. */
export type GroupMessage = [
  format: number,
  group: string,
  boot: number,
  channel: number,
  ...fields: unknown[],
];
export const GROUP_FIELD = 1;
export const BOOT_FIELD = 2;
export const CHANNEL_FIELD = 3;

export const SEAT_CHANNEL = 0;
export const REPLICA_CHANNEL = 1;
export const NOTES_CHANNEL = 2;

/** What a member can ask. */
export const REQUEST = 1;
export const COMMAND = 3;
export const NOTE = 5;
export const LEAVE = 7;

export type Operation = [
  sequence: number,
  kind: number,
  name: string,
  payload: unknown,
  timesSentBefore: number,
];

/** What stands in a field that has nothing to say. */
export const NO_MARK = 0;
export const NO_OPERATION = 0;
export const NO_PAYLOAD = 0;
export const NO_REFUSAL = 0;
export const NO_TOKEN = 0;

/** A renewal of the lease, an acknowledgement, and at most one operation. */
export type MemberMessage = [
  format: number,
  group: string,
  boot: number,
  channel: typeof SEAT_CHANNEL,
  /** The member's lease clock, which the witness echoes. */
  beatMs: number,
  leaseMs: number,
  /** The highest that it has been told. */
  mark: number,
  /** The operation's stamp. Either way, all of its later operations will be stamped later. */
  stamp: number,
  lastSequence: number,
  /** The sequences of its requests. One up to `lastSequence` that is not here is released. */
  wanted: number[],
  /** The newest echo that it has read, which shows how far behind it is. */
  echoMs: number,
  operation: Operation | typeof NO_OPERATION,
];

/** A member's seat, as the witness's disk has it. */
export type WitnessMessage = [
  format: number,
  group: string,
  boot: number,
  channel: typeof SEAT_CHANNEL,
  /** The group's counter, which every change raises. NO_MARK when the member is given no seat. */
  mark: number,
  echoMs: number,
  /** The last operation of this boot that has been logged or refused. */
  loggedSequence: number,
  /** The highest stamp in the group. */
  stamp: number,
  /** Why the member has no seat, or cannot have a command stored. */
  refusal: string | typeof NO_REFUSAL,
  /** Why that last operation was refused. */
  verdict: string | typeof NO_REFUSAL,
  /** 1 when the group waits for this member to promise that stamp, and else 0. */
  isAsked: number,
  /** The member's open requests: a sequence, then its token or NO_TOKEN, and so on. */
  requests: number[],
];
export const WITNESS_MARK = 4;
export const WITNESS_ECHO_MS = 5;
export const WITNESS_LOGGED_SEQUENCE = 6;
export const WITNESS_STAMP = 7;
export const WITNESS_REFUSAL = 8;
export const WITNESS_VERDICT = 9;
export const WITNESS_IS_ASKED = 10;
export const WITNESS_REQUESTS = 11;

/** The one refusal that passes by itself, so that what has been taken on waits for it. */
export const DISK_FULL = "log full";

export const MEMBERS_MAX = 16;
export const LEASE_MS_DEFAULT = 10_000;
export const LEASE_MS_MIN = 1000;
export const LEASE_MS_MAX = 600_000;
/** A lease survives the loss of three renewals in a row. */
export const BEATS_PER_LEASE = 5;
/** A command and what its module sends with it, so that they fit the smallest board's packet. */
export const PAYLOAD_BYTES_MAX = 720;
export const OPERATIONS_MAX = 32;
