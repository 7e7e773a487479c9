/** The figures that the promises state. docs/promises.md explains them. */

/** `now()` is slewed by no more than this fraction of real time. */
export const SLEW_FRACTION_MAX = 0.1;

/** `now()` steps only when it is this far outside the proven interval. */
export const STEP_THRESHOLD_MS = 1000;

/** After this long in touch with the gateway, no older evidence is left in the bound. */
export const RENEWAL_MS = 3_600_000;

/** This long after the last exchange, the evidence has expired and `bounds()` stops answering. */
export const HORIZON_MS = 86_400_000;

/** The most nodes that a vector names, its own included. */
export const NODES_MAX = 64;

/** A peer's clock that has run this long refuses a stamp that is further ahead than this. */
export const PEER_JUMP_MS_MAX_DEFAULT = 600_000;
