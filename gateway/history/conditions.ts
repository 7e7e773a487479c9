/** A board's timeline, with the times of which the gateway has no record. */
import { NOT_RECORDED, type PastCondition } from "../services/fleet/timeline.js";
import { inOrderOfHappening } from "./passes.js";
import type { HistoryEvent, Pass } from "./types.js";

export interface Timeline {
  conditionAtStart: PastCondition | null;
  timeline: HistoryEvent[];
}

/**
 * Makes each gap a condition, after which the board's own goes on. A gap before the board's first
 * condition is no part of its past. `start` and `end` are those of the range, and gaps may cross them.
 */
export function withGaps(
  recorded: Timeline,
  gaps: Pass[],
  start: { pass: number; atMs: number },
  endMs: number,
): Timeline {
  const edges = gaps.flatMap(({ pass, fromMs, toMs }) => [
    { pass, atMs: fromMs, kind: "gap", isInGap: true } as const,
    { pass, atMs: toMs, kind: "gap", isInGap: false } as const,
  ]);
  const result: Timeline = { conditionAtStart: recorded.conditionAtStart, timeline: [] };
  let own = recorded.conditionAtStart;
  let shown = own;
  let isInGap = false;
  // The sort is stable, so a condition that is stated as a gap ends is known by then.
  for (const event of [...recorded.timeline, ...edges].sort(inOrderOfHappening)) {
    if (event.kind === "gap") isInGap = event.isInGap;
    else if (event.kind === "condition") own = event.condition;
    else result.timeline.push(event);

    const condition = isInGap && own !== null ? NOT_RECORDED : own;
    if (condition === null || condition === shown || event.atMs > endMs) continue;
    shown = condition;
    const { pass, atMs } = event;
    if (inOrderOfHappening(event, start) < 0) result.conditionAtStart = condition;
    else result.timeline.push({ atMs, pass, kind: "condition", condition });
  }
  return result;
}

/** The times within a range for which a timeline says that nothing was recorded. */
export function unrecordedIn(
  { conditionAtStart, timeline }: Timeline,
  start: { pass: number; atMs: number },
  endMsOf: (pass: number) => number,
): Pass[] {
  const changes = [
    { ...start, condition: conditionAtStart },
    ...timeline.filter((event) => event.kind === "condition"),
  ];
  return changes
    .flatMap(({ pass, atMs, condition }, index) => {
      const next = changes.at(index + 1);
      const toMs = next?.pass === pass ? next.atMs : endMsOf(pass);
      return condition === NOT_RECORDED ? [{ pass, fromMs: atMs, toMs }] : [];
    })
    .filter(({ fromMs, toMs }) => toMs > fromMs);
}
