/**
 * The fields of a stamp and of a hello, which docs/internals/peer-protocol.md specifies. The
 * sender's id is last.
 */

export const SENDER_BOOT = 1;
export const STAMP_US = 2;
/** In a hello, the receiver's boot. In a stamp, `NO_BOOT`. */
export const ECHOED_BOOT = 3;
export const WISH = 4;
export const FIELD_COUNT = 6;

/** What the sender wishes for. */
export const WANTS_NOTHING = 0;
export const WANTS_HELLO = 1;

/** The stamp of a board that is still joining. It is below every real one. */
export const NO_TIME = 0;
