/** A thread of `runSeeds`. It is given the scenario once, and then a seed at a time. */
import { workerData } from "piscina";
import type { RunResult } from "../results/result.js";
import { simulate } from "./simulate.js";

export default function runSeed(seed: number): RunResult {
  const { scenario, modules, wantsPeak = true } = workerData;
  try {
    const result = simulate(scenario, { seed, modules, wantsPeak });
    // A failure is reported just as its replay will show it.
    return result.ok || wantsPeak ? result : simulate(scenario, { seed, modules });
  } catch (cause) {
    throw new Error(`Seed ${seed} could not be run: ${(cause as Error).message}`, { cause });
  }
}
