import { describeCircumstances } from "./blame.js";
import type { ExpectationResult, RunResult, Violation } from "./result.js";

const BOARDS_NAMED_MAX = 3;

/** A broken promise or a missed expectation. */
export interface Failure {
  /** The promise's name, or `expect.KEY`. */
  kind: string;
  /** Absent for an expectation at the top of the scenario. */
  node?: string;
  /** The boards to blame, likeliest first. */
  nodes: string[];
  atS: number;
  message: string;
  /** The first board's faults at that time, in words, or nothing. */
  circumstances: string;
  /** One line, with all of the above. */
  text: string;
}

/** Broken promises come first, in order of time. */
export function failuresOf({ violations, expectations }: RunResult): Failure[] {
  const failure = (kind: string, found: Violation | ExpectationResult): Failure => {
    const { node, message, atS = 0 } = found;
    const nodes = "nodes" in found && found.nodes ? found.nodes : [node ?? ""];
    const circumstances = describeCircumstances(found);
    return withText({ kind, node, nodes, atS, message, circumstances });
  };
  return [
    ...violations.map((violation) => failure(violation.promise, violation)),
    ...expectations
      .filter(({ ok }) => !ok)
      .map((missed) => failure(`expect.${missed.name}`, missed)),
  ];
}

/** The same, but what went wrong alike on several boards is there once. */
export function distinctFailuresOf(result: RunResult): Failure[] {
  return mergeAlike(failuresOf(result), ({ kind }) => kind).map(withText);
}

/** Of those with one kind and one message, keeps the first, with the boards of all. */
export function mergeAlike<Item extends { message: string; nodes: string[] }>(
  items: Item[],
  kindOf: (item: Item) => string,
): Item[] {
  const merged = new Map<string, Item>();
  for (const item of items) {
    const key = `${kindOf(item)} ${item.message.replace(` on ${item.nodes[0]};`, ";")}`;
    const first = merged.get(key) ?? item;
    merged.set(key, { ...first, nodes: [...new Set([...first.nodes, ...item.nodes])] });
  }
  return [...merged.values()];
}

/** Places in `nodes`: those that broke a promise, were blamed, never synced, or erred the most. */
export function worstFirst(result: RunResult): number[] {
  const failures = failuresOf(result);
  const blamed = new Set([
    ...failures.map(({ nodes }) => nodes[0]),
    ...failures.flatMap(({ nodes }) => nodes),
  ]);
  const ranks = new Map(Array.from(blamed, (id, rank) => [id, rank]));
  const rank = (index: number): number => ranks.get(result.nodes[index].id) ?? ranks.size;
  const errorMs = (index: number): number => result.nodes[index].errorMaxMs ?? Number.MAX_VALUE;
  return [...result.nodes.keys()].sort((a, b) => rank(a) - rank(b) || errorMs(b) - errorMs(a));
}

export function nameBoards(ids: string[]): string {
  const others = ids.length - BOARDS_NAMED_MAX;
  const named = ids.slice(0, BOARDS_NAMED_MAX).join(", ");
  return others > 1 ? `${named} and ${others} more` : ids.join(", ");
}

function withText(failure: Omit<Failure, "text">): Failure {
  const { kind, nodes, atS, message, circumstances } = failure;
  const text = `${kind} on ${nameBoards(nodes)} at ${atS.toFixed(3)}s: ${message}`;
  return { ...failure, text: circumstances ? `${text} (${circumstances})` : text };
}

export interface Shrunk {
  /** Which of the full run's faults are left, counted from 1, as `--faults` takes them. */
  faultNumbers: number[];
  /** The run with only those. */
  result: RunResult;
  /** The failure as it shows in that run. */
  failure: Failure;
}
