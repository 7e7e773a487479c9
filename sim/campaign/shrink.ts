/** Finds the fewest faults that still cause a failure. */
import { InputError } from "../../input/input-error.js";
import type { RunResult } from "../results/result.js";
import type { Scenario } from "../scenario/types.js";
import { type RunOptions, simulate } from "./simulate.js";
import { faultsOf } from "./chaos.js";
import { type Failure, failuresOf, type Shrunk } from "../results/failure.js";

/** With more faults than this, trying each alone costs too many runs. */
const TRIED_ALONE_MAX = 32;

/** The scenario with only these of the faults that it has under this seed, counted from 1. */
export function keepFaults(scenario: Scenario, seed: number, numbers: number[]): Scenario {
  const all = faultsOf(scenario, seed);
  const missing = numbers.find((number) => all[number - 1] === undefined);
  if (missing !== undefined) {
    throw new InputError(
      `There is no fault ${missing}: with seed ${seed} the run has ${all.length}`,
    );
  }
  const kept = new Set(numbers);
  return { ...scenario, chaos: false, faults: all.filter((_, index) => kept.has(index + 1)) };
}

/** The same failure is the same promise or expectation, blamed on the same board. */
export function shrinkFailure(
  scenario: Scenario,
  result: RunResult,
  failure: Failure,
  { modules }: Pick<RunOptions, "modules"> = {},
): Shrunk {
  const { seed } = result;
  let best = { faultNumbers: result.faults.map((_, index) => index + 1), result, failure };
  minimise(best.faultNumbers, (faultNumbers) => {
    const trial = simulate(keepFaults(scenario, seed, faultNumbers), { seed, modules });
    const same = failuresOf(trial).find(
      ({ kind, node, nodes }) =>
        kind === failure.kind && node === failure.node && nodes.includes(failure.nodes[0]),
    );
    if (same) best = { faultNumbers, result: trial, failure: same };
    return same !== undefined;
  });
  return best;
}

/**
 * Delta debugging: drops ever shorter stretches while `fails` holds, until no one item can go.
 * The answer is the last subset that failed. No subset is tried twice.
 */
export function minimise(items: number[], fails: (subset: number[]) => boolean): number[] {
  const tried = new Set([items.join()]);
  let kept = items;
  const attempt = (subset: number[]): boolean => {
    if (tried.has(subset.join())) return false;
    tried.add(subset.join());
    if (!fails(subset)) return false;
    kept = subset;
    return true;
  };
  if (attempt([])) return kept;
  for (let length = Math.ceil(kept.length / 2); length > 0; ) {
    const before = kept;
    for (let end = kept.length; end > 0; end -= length) {
      attempt(kept.filter((_, index) => index < end - length || index >= end));
    }
    if (length > 1 || kept === before) length = Math.floor(length / 2);
  }
  // What was dropped on the way may have been a simpler cause.
  if (kept.length > 1 && items.length <= TRIED_ALONE_MAX) items.some((item) => attempt([item]));
  return kept;
}
