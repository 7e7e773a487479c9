/**
 * One board's past. Every route takes `id`, and `from` and `to` in milliseconds since 1970. `to`
 * defaults to the present and `from` to an hour before `to`.
 *
 *   GET /api/history?id=&from=&to=&points=   a `BoardHistory` of at most `points` a pass (500; 1 to 2,000)
 *   GET /api/history.csv?id=&from=&to=       a download: every stored sample and roll-up
 *   GET /api/history.trace.csv?id=&from=&to= a download that `driftlock sim` replays
 *
 * With `fit=true`, the points of a history that is shorter than the range are spread over it alone.
 *
 * Setting the gateway's clock back begins a new pass, and nothing of two passes is ever merged. A
 * route gives every pass, in order. With `pass`, a number or `last`, it gives each time only once:
 * that pass, and the earlier ones up to where the next takes over.
 *
 * Refusals are a sentence of plain text: 400 for a bad query, 404 for a trace with too few samples,
 * and 503 while the history cannot be read or is busy. An unknown id has an empty history.
 */
import type { PastCondition, TimelineEvent } from "../services/fleet/timeline.js";

export interface HistoryRange {
  id: string;
  fromMs: number;
  toMs: number;
  /** The newest pass that is wanted. `last` is Infinity. */
  pass?: number;
}

/** The times that a pass has covered, in and around the range. */
export interface Pass {
  pass: number;
  fromMs: number;
  toMs: number;
}

export type HistoryEvent = TimelineEvent & { pass: number };

export interface Spread {
  min: number;
  mean: number;
  max: number;
}

/** The samples of one step. A step with no samples has no point. */
export interface HistoryPoint {
  /** The mean time of its samples. */
  atMs: number;
  pass: number;
  count: number;
  /** The span that it stands for: `stepMs`, or an hour or a day where only roll-ups are left. */
  spanMs: number;
  errorMs: Spread;
  /** Half the width of the bounds. */
  boundMs: Spread;
  driftPpm: Spread;
  rttMs: Spread;
  /** The furthest that `now()` was from the gateway's time, since the sample before. */
  errorBoundMs: Spread;
}

/** Round trips of at least `fromMs` and under `toMs`. The last bin has no end. */
export interface RoundTripBin {
  fromMs: number;
  toMs: number | null;
  count: number;
}

export interface BoardHistory extends Omit<HistoryRange, "pass"> {
  /** All that reach into the range, wanted or not. Oldest first. */
  passes: Pass[];
  /** The newest of them that is wanted, and the one that the clock is in. */
  pass: number | null;
  currentPass: number;
  stepMs: number;
  /** By pass, then by time. */
  points: HistoryPoint[];
  /** Every bin, empty ones included. Their widths grow roughly geometrically. */
  roundTrips: RoundTripBin[];
  /** The board's condition at `fromMs` in the first pass given, if the timeline reaches back that far. */
  conditionAtStart: PastCondition | null;
  /** The newest 1,000 in the range, oldest first. `omittedEvents` counts the rest. */
  timeline: HistoryEvent[];
  omittedEvents: number;
}
