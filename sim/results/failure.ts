import type { RunResult } from "./result.js";

/** A broken promise or a missed expectation. */
export interface Failure {
  /** The promise's name, or `expect.KEY`. */
  kind: string;
  /** Absent for an expectation at the top of the scenario. */
  node?: string;
  /** One line, with the kind, the board and the time. */
  text: string;
}

/** Broken promises come first, in order of time. */
export function failuresOf({ violations, expectations }: RunResult): Failure[] {
  const broken = violations.map(({ promise, node, atS, message }) => ({
    kind: promise,
    node,
    text: `${promise} on ${node} at ${atS.toFixed(3)}s: ${message}`,
  }));
  const missed = expectations
    .filter(({ ok }) => !ok)
    .map(({ name, node, message }) => ({
      kind: `expect.${name}`,
      node,
      text: `expect.${name}${node ? ` on ${node}` : ""}: ${message}`,
    }));
  return [...broken, ...missed];
}

export interface Shrunk {
  /** Which of the full run's faults are left, counted from 1, as `--faults` takes them. */
  faultNumbers: number[];
  /** The run with only those. */
  result: RunResult;
  /** The failure as it shows in that run. */
  failure: Failure;
}
