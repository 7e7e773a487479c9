/** Which steps the diagram opens on. Nothing here touches the page. */
import type { Step } from "../../../sim/results/report/mutex/steps.js";

/** Places among the steps. */
export interface Opening {
  first: number;
  last: number;
  pick: number;
}

/** How many steps lead up to a failure. */
const LEAD_STEPS = 24;

export function openingAt(steps: Step[], atMs: number): Opening {
  // A step's time is rounded to the microsecond.
  const pick = Math.max(
    steps.findLastIndex((step) => step.atMs <= atMs + 0.001),
    0,
  );
  return { first: Math.max(pick - LEAD_STEPS, 0), last: pick, pick };
}

/**
 * Each stretch from a request into an empty queue until a second member enters, if that one had to
 * wait. The pick is the last step before the first one leaves.
 */
export function contentions(steps: Step[]): Opening[] {
  const found: Opening[] = [];
  steps.forEach((start, first) => {
    if (start.kind !== "request" || start.queue.length > 1 || first < (found.at(-1)?.last ?? 0))
      return;
    const next = (from: number, isWanted: (step: Step) => boolean): number =>
      steps.findIndex((step, at) => at > from && isWanted(step));
    const entry = next(first, ({ kind }) => kind === "enter");
    const exit = next(entry, ({ kind }) => kind === "release");
    const last = next(exit, ({ kind }) => kind === "enter");
    if (Math.min(entry, exit, last) < 0) return;
    const { member } = steps[last];
    if (member === steps[exit].member || !steps[exit].queue.some(([, owner]) => owner === member))
      return;
    found.push({ first, last, pick: exit - 1 });
  });
  return found;
}

/** The best to teach from: free of faults, then with requests that cross, then the earliest. */
export function clearest(steps: Step[], openings: Opening[]): number {
  const scores = openings.map(({ first, last }) => {
    const stretch = steps.slice(first, last + 1);
    const isTroubled = stretch.some(({ kind }) =>
      ["start", "stop", "forget", "withdraw"].includes(kind),
    );
    const untilEntry = stretch.slice(
      0,
      stretch.findIndex(({ kind }) => kind === "enter"),
    );
    const doCross =
      untilEntry.filter(({ kind, queue }) => kind === "request" && queue.length === 1).length > 1;
    return 2 * Number(!isTroubled) + Number(doCross);
  });
  return scores.indexOf(Math.max(...scores));
}
