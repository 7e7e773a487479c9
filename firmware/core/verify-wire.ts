/** What `driftlock verify` tells the gateway, as JSON. No board uses it. docs/verify.md specifies it. */

/** The topic is `<prefix>/verify/<sender>`. */
export const VERIFY_TOPIC = "/verify/";
export const VERIFY_FORMAT = 1;

export const VERIFY_LIMITS = {
  bytes: 48_000,
  pairs: 6,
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
  pairs: (PairFigures & { skewMs: number[] })[];
}
