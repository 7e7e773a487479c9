/** A thread of `runSeeds`. It is given the scenario once, and then a seed at a time. */
import { workerData } from "piscina";
import type { RunResult } from "../results/result.js";
import { simulate } from "./simulate.js";

export default function runSeed(seed: number): RunResult {
  try {
    return simulate(workerData.scenario, { seed, modules: workerData.modules });
  } catch (cause) {
    throw new Error(`Seed ${seed} could not be run: ${(cause as Error).message}`, { cause });
  }
}
