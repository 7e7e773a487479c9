/**
 * The outbox in flash: a queue of files, its segments. Each is named for the format and for the count
 * of all messages before its first, so a boot counts the backlog from the oldest and the newest alone.
 *
 * A segment is a run of records: LENGTH, the message, CHECK, and a spare byte in which the port may
 * mark it as delivered. No byte is written twice. A record that a power cut has torn fails its
 * check, and the next begins where it would have ended.
 */

export const OUTBOX_FORMAT = 1;
/** Then come the format, a dot and the segment's number. */
export const SEGMENT_PREFIX = "driftlock.out";

/** No topic has it. */
export const TOPIC_END = "#";
export const DELIVERED = "+";

/** Both numbers are decimal, and raised by a base so that they always have as many digits. */
export const LENGTH_DIGITS = 5;
export const LENGTH_BASE = 10_000;
export const CHECK_DIGITS = 6;
export const CHECK_BASE = 100_000;
export const CHECK_RANGE = 900_000;
export const FRAME_BYTES = LENGTH_DIGITS + CHECK_DIGITS + 1;

/** Of a topic and its data together, where the connection allows as much. */
export const MESSAGE_BYTES_MAX = 65_536;
/** A record that is longer gets a segment of its own size. */
export const SEGMENT_BYTES = 2048;

/** What a connection counts for a message, beyond its topic and data. */
export const PACKET_HEAD_BYTES = 32;

/** Of a board's Storage: the most that the segments take, and what they always leave for other files. */
export const CAPACITY_SHARE = 1 / 4;
export const RESERVED_SHARE = 1 / 8;
