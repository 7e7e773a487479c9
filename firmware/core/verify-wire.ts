/**
 * What `driftlock verify` tells the gateway, as JSON. No board uses it. docs/internals/verify.md
 * specifies it.
 */

/** The topic is `<prefix>/verify/<sender>`. */
export const VERIFY_TOPIC = "/verify/";
export const VERIFY_FORMAT = 1;

export const VERIFY_LIMITS = {
  bytes: 48_000,
  pairs: 6,
  /** With the charted ones, every pair of 16 boards. */
  otherPairs: 114,
  points: 240,
  failures: 6,
  failureCharacters: 400,
};

/** Skew is `a`'s `now()` minus `b`'s, for one edge. */
export interface PairFigures {
  a: string;
  b: string;
  meanMs: number;
  /** The furthest from zero, with its sign. */
  worstMs: number;
}

export interface ListedPair extends PairFigures {
  /** Its bounds did not meet at some pulse. */
  isDisjoint?: boolean;
}

/** The whole run so far, so that a lost report or a restarted gateway costs nothing. */
export interface VerifyReport {
  format: typeof VERIFY_FORMAT;
  state: "running" | "passed" | "failed";
  maxSkewMs: number;
  durationMs: number;
  pulses: number;
  matched: number;
  failures: string[];
  /** When each charted pulse came, counted from the start of the run. */
  atMs: number[];
  /** The worst pairs, each with a skew for every entry of `atMs`. */
  pairs: (ListedPair & { skewMs: number[] })[];
  /** As many of the rest as fit, failing ones first. An earlier release sends neither field. */
  otherPairs?: ListedPair[];
  /** Of the whole run, with what the lists leave out. */
  totals?: { pairs: number; failingPairs: number; failures: number };
}
