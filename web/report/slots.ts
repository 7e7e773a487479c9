/** The arithmetic of a board's timeline. Nothing here touches the page. */
import type { PageTimeline } from "../../sim/results/report/page-data.js";
import type { BoundPoint, TimeRange } from "../views/sync-history.js";

const HEADROOM = 1.15;
const RANGE_MS_MIN = 0.1;

export const STATUS_NAMES: Record<string, string> = {
  s: "synced",
  h: "holdover",
  o: "off",
  u: "unsynced",
  f: "fault",
};

export function slotAt({ slotMs, status }: PageTimeline, atMs: number): number {
  return Math.max(Math.min(Math.ceil(atMs / slotMs), status.length) - 1, 0);
}

export function slotsIn(timeline: PageTimeline, { fromMs, toMs }: TimeRange): number[] {
  if (timeline.status === "") return [];
  const first = slotAt(timeline, fromMs + 1);
  return Array.from({ length: slotAt(timeline, toMs) - first + 1 }, (_, index) => first + index);
}

/** Each point ends a step, so a stretch needs one more at its start. */
export function boundSteps(timeline: PageTimeline, slots: number[]): BoundPoint[] {
  const { slotMs, boundLowMs, boundHighMs } = timeline;
  return slots.flatMap((slot, index) => {
    const edges = { lowMs: boundLowMs[slot], highMs: boundHighMs[slot] };
    const at = (part: number): BoundPoint => ({ atMs: (slot + part) * slotMs, ...edges });
    if (edges.lowMs === null) return at(0.5);
    return index === 0 || boundLowMs[slot - 1] === null ? [at(0), at(1)] : at(1);
  });
}

/** How far the axis must reach on either side of zero to show every value of these columns. */
export function reachOf(columns: (number | null)[][], slots: number[]): number {
  let largestMs = 0;
  for (const column of columns) {
    for (const slot of slots) largestMs = Math.max(largestMs, Math.abs(column[slot] ?? 0));
  }
  return largestMs * HEADROOM || 1;
}

/** A range of this length around a moment, moved or shortened to lie within the run. */
export function rangeAround(centreMs: number, wantedMs: number, durationMs: number): TimeRange {
  const lengthMs = Math.min(Math.max(wantedMs, RANGE_MS_MIN), durationMs);
  const fromMs = Math.min(Math.max(centreMs - lengthMs / 2, 0), durationMs - lengthMs);
  return { fromMs, toMs: fromMs + lengthMs };
}
