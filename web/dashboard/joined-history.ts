/** A board's stored past and its live samples, as one history for a chart. */
import type { BoardHistory, HistoryPoint } from "../../gateway/history/types.js";
import type { PastCondition } from "../../gateway/services/fleet/timeline.js";
import {
  type BoundPoint,
  measuredPoint,
  type SyncHistory,
  type TimeRange,
} from "../views/sync-history.js";
import { isAfterSilence, LiveHistory, USUAL_SAMPLE_GAP_MS } from "./live-history.js";

/** A stored point, or the start of a stretch of which nothing is known. */
export type StoredPoint = HistoryPoint | { atMs: number; count: 0 };

export interface Stretch extends TimeRange {
  condition: PastCondition;
}

export interface JoinedHistory extends SyncHistory {
  unrecorded?: TimeRange[];
}

const WITH_BOUNDS: PastCondition[] = ["synced", "holdover"];

export function isKnown(point: StoredPoint): point is HistoryPoint {
  return point.count > 0;
}

/** Nothing that is live belongs with it, whatever its time. */
export function isOfEarlierPass(stored: BoardHistory | undefined): boolean {
  return stored !== undefined && stored.passes.length > 0 && stored.pass !== stored.currentPass;
}

/** The last ends with what was loaded, or at `endMs` if that is sooner. */
export function storedStretchesOf(stored: BoardHistory, endMs = Infinity): Stretch[] {
  const changes = [
    ...(stored.conditionAtStart ? [{ atMs: -Infinity, condition: stored.conditionAtStart }] : []),
    ...stored.timeline.filter((event) => event.kind === "condition"),
  ];
  return changes.map(({ atMs, condition }, index) => ({
    condition,
    fromMs: atMs,
    toMs: changes[index + 1]?.atMs ?? Math.min(stored.toMs, endMs),
  }));
}

/** When the board lost its bounds, or the gateway its record or its era. */
function lossesMsOf({ timeline }: BoardHistory): number[] {
  return timeline
    .filter((event) =>
      event.kind === "condition" ? !WITH_BOUNDS.includes(event.condition) : event.kind === "era",
    )
    .map(({ atMs }) => atMs);
}

/** The points, with a break between passes, and wherever the board was silent or had no bounds. */
export function withBreaks(stored: BoardHistory): StoredPoint[] {
  const { points } = stored;
  const lossesMs = lossesMsOf(stored);
  const longLossesMs = storedStretchesOf(stored)
    .filter(
      ({ condition, fromMs, toMs }) =>
        !WITH_BOUNDS.includes(condition) && toMs - fromMs >= stored.stepMs,
    )
    .map(({ fromMs, toMs }) => (fromMs + toMs) / 2);
  return points.flatMap((point, index) => {
    const before = points.slice(Math.max(index - 2, 0), index);
    const lastMs = before.at(-1)?.atMs ?? Infinity;
    // A loss that is shorter than a step is too small to see, and would only shred the line.
    const isBroken =
      point.pass !== (before.at(-1) ?? point).pass ||
      isAfterSilence(before, point.atMs, Math.max(point.spanMs / 2, USUAL_SAMPLE_GAP_MS)) ||
      (point.atMs - lastMs > 2 * point.spanMs ? lossesMs : longLossesMs).some(
        (atMs) => atMs > lastMs && atMs < point.atMs,
      );
    return isBroken ? [{ atMs: (lastMs + point.atMs) / 2, count: 0 }, point] : [point];
  });
}

/** Live samples take over where they begin. */
export function joinHistories(
  stored: BoardHistory | undefined,
  recent: SyncHistory,
): JoinedHistory {
  if (stored === undefined) return recent;
  const live = isOfEarlierPass(stored) ? new LiveHistory() : recent;
  const liveFromMs = Math.min(live.bounds[0]?.atMs ?? Infinity, live.measured[0]?.atMs ?? Infinity);
  // The store may round a time, and the first live sample must not show twice.
  const older = withBreaks(stored).filter(({ atMs }) => atMs < liveFromMs - 1);
  const bounds = older.map((point, index) => bandUpTo(point, older[index - 1]));
  const measured = older
    .filter(isKnown)
    .map(({ atMs, errorMs, rttMs, boundMs }) =>
      measuredPoint(atMs, errorMs.mean, rttMs.mean, boundMs.mean),
    );
  const usualGapMs = Math.max(stored.stepMs, USUAL_SAMPLE_GAP_MS);
  if (liveFromMs < Infinity && isAfterSilence(measured, liveFromMs, usualGapMs)) {
    bounds.push({ atMs: liveFromMs - 0.5, lowMs: null, highMs: null });
  }
  // The feed's first samples say nothing of the outages between them.
  const lossesMs = lossesMsOf(stored).filter((atMs) => atMs > (bounds.at(-1)?.atMs ?? liveFromMs));
  for (const point of live.bounds) {
    const last = bounds.at(-1);
    if (
      last &&
      last.lowMs !== null &&
      point.lowMs !== null &&
      lossesMs.some((atMs) => atMs > last.atMs && atMs < point.atMs)
    ) {
      bounds.push({ atMs: (last.atMs + point.atMs) / 2, lowMs: null, highMs: null });
    }
    bounds.push(point);
  }
  return {
    bounds,
    measured: [...measured, ...live.measured],
    truth: live.truth,
    unrecorded: storedStretchesOf(stored).filter(({ condition }) => condition === "not recorded"),
  };
}

/** A point of many samples stands at their mean time, so its later half lies under the next one's band. */
function bandUpTo(point: StoredPoint, before: StoredPoint | undefined): BoundPoint {
  if (!isKnown(point)) return { atMs: point.atMs, lowMs: null, highMs: null };
  const carriedMs = before && isKnown(before) && before.count > 1 ? before.errorBoundMs.max : 0;
  const reachMs = Math.max(point.errorBoundMs.max, carriedMs);
  return { atMs: point.atMs, lowMs: -reachMs, highMs: reachMs };
}

export function firstPointMs({ measured, truth }: SyncHistory): number {
  return Math.min(measured[0]?.atMs ?? Infinity, truth[0]?.atMs ?? Infinity);
}
