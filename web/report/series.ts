/** Reads a `Series` for a chart. */
import type { Stretch } from "../../sim/results/report/anchors.js";
import type { Series } from "../../sim/results/report/series.js";
import { formatInstant } from "../views/format.js";
import type { Steps } from "../views/lanes.js";
import type { TimeRange } from "../views/sync-history.js";

export function stepsOf({ slotMs, values }: Series, colour: string): Steps {
  return { timesMs: values.map((_, slot) => slot * slotMs), values, colour, filled: true };
}

/** At the cursor, or without one, the highest in the range. The last slot holds to the end. */
export function highest(series: Series, atMs: number | undefined, range: TimeRange): number | null {
  const { slotMs, values } = series;
  const [first, last] = [atMs ?? range.fromMs, atMs ?? range.toMs].map((endMs) =>
    Math.min(Math.floor(endMs / slotMs), values.length - 1),
  );
  const known = values.slice(first, last + 1).filter((value) => value !== null);
  return known.length > 0 ? Math.max(...known) : null;
}

export function isWhole(complete: Stretch[], { fromMs, toMs }: TimeRange): boolean {
  return complete.some((stretch) => stretch.fromMs <= fromMs && stretch.toMs >= toMs);
}

export function describeStretches(stretches: Stretch[]): string {
  const described = stretches.map(({ fromMs, toMs }) => {
    const stepMs = (toMs - fromMs) / 20;
    return `from ${formatInstant(fromMs, stepMs)} to ${formatInstant(toMs, stepMs)}`;
  });
  return new Intl.ListFormat("en-GB").format(described) || "nowhere";
}
