import type { TruthSample } from "../../gateway/http/feed-types.js";
import type { SyncSample } from "../../gateway/services/fleet/node-row.js";
import { formatAge } from "../views/format.js";
import {
  type BoundPoint,
  type ErrorPoint,
  type MeasuredPoint,
  measuredPoint,
  type SyncHistory,
} from "../views/sync-history.js";

/** What is older comes from the gateway's stored history. */
export const HISTORY_MS = 20 * 60_000;
/** In each list. When it is full, the oldest point goes. */
export const POINTS_MAX = 4000;

/** A readout looks back over this many exchanges for one that is not vague. */
export const RECENT_POINTS = 16;

const GAPS_UNTIL_AWAY = 4;
export const USUAL_SAMPLE_GAP_MS = 16_000;
const FRESH_MS_MAX = 2.5 * USUAL_SAMPLE_GAP_MS;
const USUAL_TRUTH_GAP_MS = 1000;

/** One board's recent samples, with breaks where it was away. */
export class LiveHistory implements SyncHistory {
  readonly bounds: BoundPoint[] = [];
  readonly measured: MeasuredPoint[] = [];
  readonly truth: ErrorPoint[] = [];
  private awayAfterMs = -Infinity;

  /** A time, not a flag: a board reports its last exchange before an outage only after it. */
  markAway(afterMs: number): void {
    const isPending = this.awayAfterMs >= (this.measured.at(-1)?.atMs ?? Infinity);
    if (!isPending) this.awayAfterMs = afterMs;
  }

  addSample(sample: SyncSample): void {
    const { atMs, errorMs, rttMs, earliestOffsetMs, latestOffsetMs, errorBoundMs } = sample;
    const lastMs = this.measured.at(-1)?.atMs ?? Infinity;
    const wasAway = lastMs <= this.awayAfterMs && this.awayAfterMs < atMs;
    if (wasAway || isAfterSilence(this.measured, atMs, USUAL_SAMPLE_GAP_MS)) {
      append(this.bounds, { atMs: (lastMs + atMs) / 2, lowMs: null, highMs: null });
    }
    append(this.bounds, { atMs, lowMs: -errorBoundMs, highMs: errorBoundMs });
    const boundMs = (latestOffsetMs - earliestOffsetMs) / 2;
    append(this.measured, measuredPoint(atMs, errorMs, rttMs, boundMs));
  }

  addTruth({ atMs, errorMs }: TruthSample): void {
    if (isAfterSilence(this.truth, atMs, USUAL_TRUTH_GAP_MS)) {
      append(this.truth, { atMs: atMs - USUAL_TRUTH_GAP_MS, errorMs: null });
    }
    append(this.truth, { atMs, errorMs });
  }

  keepOnlyRecent(): void {
    for (const points of [this.bounds, this.measured, this.truth]) {
      points.splice(0, points.length - RECENT_POINTS);
    }
  }
}

/** The newest of the last few measurements that says something about the clock. */
export function newestSharp(measured: MeasuredPoint[]): MeasuredPoint | undefined {
  return measured.slice(-RECENT_POINTS).findLast(({ isVague }) => !isVague);
}

/** Empty while a healthy board could have nothing newer: it reports an exchange at its next. */
export function ageIfOld({ atMs }: MeasuredPoint, nowMs: number): string {
  return nowMs - atMs > FRESH_MS_MAX ? formatAge(nowMs - atMs) : "";
}

/** A board's interval is not on the wire, so its last gap stands in for a longer one. */
export function isAfterSilence(
  points: { atMs: number }[],
  atMs: number,
  usualGapMs: number,
): boolean {
  const last = points.at(-1);
  if (last === undefined) return false;
  const lastGapMs = last.atMs - (points.at(-2) ?? last).atMs;
  return atMs - last.atMs > GAPS_UNTIL_AWAY * Math.max(lastGapMs, usualGapMs);
}

function append<Point extends { atMs: number }>(points: Point[], point: Point): void {
  // A chart needs rising times, and a snapshot's truths may span a step back.
  points.length = points.findLastIndex(({ atMs }) => atMs < point.atMs) + 1;
  points.push(point);
  while (points.length > POINTS_MAX || points[0].atMs < point.atMs - HISTORY_MS) points.shift();
}
