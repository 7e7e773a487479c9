/** The figures that the clock must reach. */
import type { Figures } from "./replay.js";

/** With the 900 intervals of four hours, this makes 910. */
const EXTRA_REQUESTS_MAX = 10;
const FIRST_BOUND_WAIT_MS_MAX = 2000;
const SPEED_RATIO_MAX = 2;

export interface Target {
  name: string;
  actual: number;
  limit: number;
}

export function geometricMean(values: number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

export function isMet({ actual, limit }: Target): boolean {
  return actual <= limit;
}

/** These hold on any trace within the rating. */
export function promiseTargets(all: Figures[]): Target[] {
  const none = (name: string, count: (figures: Figures) => number): Target => ({
    name,
    actual: all.reduce((sum, figures) => sum + count(figures), 0),
    limit: 0,
  });
  return [
    none("Seconds outside the bounds", ({ misses }) => misses),
    none("Backward steps", ({ backwardSteps }) => backwardSteps),
    none("Seconds with no bounds", ({ unanswered }) => unanswered),
    none("Promises broken", ({ violations }) => violations.length),
  ];
}

/** None without chrony's figures. The limit on requests keeps the comparison fair. */
export function chronyTargets(all: Figures[]): Target[] {
  const pairs = all.flatMap((ours) => (ours.chrony ? [{ ...ours, ...ours.chrony }] : []));
  if (pairs.length === 0) return [];
  const toDefault = pairs.map((each) => each.rmsMs / each.defaultRmsMs);
  const toTuned = pairs.map((each) => each.rmsMs / each.tunedRmsMs);
  const toStated = pairs.map((each) => each.boundMedianMs / each.statedMaxErrorMs);
  return [
    { name: "RMS / default chrony", actual: geometricMean(toDefault), limit: 0.35 },
    { name: "RMS / default chrony, worst condition", actual: Math.max(...toDefault), limit: 1 },
    { name: "RMS / tuned chrony", actual: geometricMean(toTuned), limit: 0.75 },
    { name: "Bound / chrony's stated maximum", actual: geometricMean(toStated), limit: 1.25 },
    {
      name: "Requests beyond one an interval",
      actual: Math.max(...pairs.map((each) => each.extraRequestsMax)),
      limit: EXTRA_REQUESTS_MAX,
    },
  ];
}

/** What a board's own speed adds to its error, in the worst condition. Both lists are in one order. */
export function speedTarget(board: string, atSpeed: Figures[], instant: Figures[]): Target {
  const actual = Math.max(...atSpeed.map(({ rmsMs }, index) => rmsMs / instant[index].rmsMs));
  return { name: `RMS of ${board} / no handler time`, actual, limit: SPEED_RATIO_MAX };
}

export function firstBoundTarget(waitsMs: number[]): Target {
  const actual = Math.max(...waitsMs);
  return { name: "Longest wait for a first bound, ms", actual, limit: FIRST_BOUND_WAIT_MS_MAX };
}
