import type { TruthSample } from "../../gateway/feed-types.js";
import type { SyncSample } from "../../gateway/services/node-row.js";
import type { BoundPoint, ErrorPoint, MeasuredPoint, SyncHistory } from "../views/sync-history.js";

/** Covers the longest time range, and a point beyond its left edge. */
export const HISTORY_MS = 20 * 60_000;
/** In each list. When it is full, the oldest point goes. */
export const POINTS_MAX = 4000;

const GAPS_UNTIL_AWAY = 4;
const USUAL_SAMPLE_GAP_MS = 16_000;
const USUAL_TRUTH_GAP_MS = 1000;

/** One board's recent samples, with breaks where it was away. */
export class BoardHistory implements SyncHistory {
  readonly bounds: BoundPoint[] = [];
  readonly measured: MeasuredPoint[] = [];
  readonly truth: ErrorPoint[] = [];
  private awayAfterMs = -Infinity;

  /** A time, not a flag: a board reports its last exchange before an outage only after it. */
  markAway(afterMs: number): void {
    const isPending = this.awayAfterMs >= (this.measured.at(-1)?.atMs ?? Infinity);
    if (!isPending) this.awayAfterMs = afterMs;
  }

  addSample({ atMs, errorMs, rttMs, earliestOffsetMs, latestOffsetMs }: SyncSample): void {
    const lastMs = this.measured.at(-1)?.atMs ?? Infinity;
    const wasAway = lastMs <= this.awayAfterMs && this.awayAfterMs < atMs;
    if (wasAway || isAfterSilence(this.measured, atMs, USUAL_SAMPLE_GAP_MS)) {
      append(this.bounds, { atMs: (lastMs + atMs) / 2, lowMs: null, highMs: null });
    }
    append(this.bounds, { atMs, lowMs: -latestOffsetMs, highMs: -earliestOffsetMs });
    append(this.measured, { atMs, errorMs, rttMs });
  }

  addTruth({ atMs, errorMs }: TruthSample): void {
    if (isAfterSilence(this.truth, atMs, USUAL_TRUTH_GAP_MS)) {
      append(this.truth, { atMs: atMs - USUAL_TRUTH_GAP_MS, errorMs: null });
    }
    append(this.truth, { atMs, errorMs });
  }
}

/** A board's interval is not on the wire, so its last gap stands in for a longer one. */
function isAfterSilence(points: { atMs: number }[], atMs: number, usualGapMs: number): boolean {
  const last = points.at(-1);
  if (last === undefined) return false;
  const lastGapMs = last.atMs - (points.at(-2) ?? last).atMs;
  return atMs - last.atMs > GAPS_UNTIL_AWAY * Math.max(lastGapMs, usualGapMs);
}

function append<Point extends { atMs: number }>(points: Point[], point: Point): void {
  // A new era can set the gateway's time back, and a chart needs rising times.
  points.length = points.findLastIndex(({ atMs }) => atMs < point.atMs) + 1;
  points.push(point);
  while (points.length > POINTS_MAX || points[0].atMs < point.atMs - HISTORY_MS) points.shift();
}
