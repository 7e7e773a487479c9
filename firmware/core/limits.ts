/**
 * The figures that the promises state, which docs/promises.md explains, and the rules for names.
 */

/** `now()` is slewed by no more than this fraction of real time. */
export const SLEW_FRACTION_MAX = 0.1;

/** `now()` steps only when it is this far outside the proven interval. */
export const STEP_THRESHOLD_MS = 1000;

/** After this long in touch with the gateway, no older evidence is left in the bound. */
export const RENEWAL_MS = 3_600_000;

/** This long after the last exchange, the evidence has expired and `bounds()` stops answering. */
export const HORIZON_MS = 86_400_000;

/** What is taken as missed when the raw clock has been set or stepped: more than any lease. */
export const MISSED_MS_UNKNOWN = 1e6;

/** A watch crystal's step, the coarsest of any supported board. */
export const RESOLUTION_MS_DEFAULT = 1 / 32;

/** A thousand events a second for fifteen years. No sound Lamport stamp is further ahead. */
export const LAMPORT_LEAD_MAX = 5e11;

/** Of a board's id, and of the name of a group, a lock or a replica. */
export const NAME_LENGTH_MAX = 32;

/** The most nodes that a vector names, its own included. */
export const NODES_MAX = 64;

/** A peer's clock that has run this long refuses a stamp that is further ahead than this. */
export const PEER_JUMP_MS_MAX_DEFAULT = 600_000;

/**
 * The patterns are text, since Lua has no regular expressions. Ids are the keys of a vector, and
 * Espruino hides those two keys of an object.
 */
export const BOARD_ID_PATTERN = "^(?!(?:constructor|__proto__)$)[\\w-]{1,32}$";
export const BOARD_ID_RULE = "1 to 32 of A-Z a-z 0-9 _ -, but not constructor or __proto__";

/** Of a group, a lock or a replica. */
export const NAME_PATTERN = "^[\\w-]{1,32}$";

export const PREFIX_PATTERN = "^(?=.{1,64}$)[\\w.-]+(/[\\w.-]+)*$";
export const PREFIX_RULE = 'up to 64 of A-Z a-z 0-9 _ . -, with "/" between levels';
