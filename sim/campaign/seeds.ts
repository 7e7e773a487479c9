/** Runs one scenario under many seeds. */
import { availableParallelism } from "node:os";
import { InputError } from "../../input/input-error.js";
import { packagePath } from "../../toolchain/package-path.js";
import type { RunResult } from "../results/result.js";
import { JOBS_MAX, SEEDS_MAX } from "../scenario/limits.js";
import type { Scenario } from "../scenario/types.js";
import { type RunOptions, simulate } from "./simulate.js";

/** Results wait for those before them, so this caps the memory. */
const RUNS_AHEAD_PER_THREAD = 8;
/** With less, much of a run's state outlives the young generation, and is copied on its way out. */
const YOUNG_HEAP_MB = 192;

export interface Seeds {
  first: number;
  count: number;
  step: number;
}

/** Part `index` of `total`, counted from 1. */
export interface Shard {
  index: number;
  total: number;
}

function checkWhole(what: string, value: number, least: number, most: number): number {
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new InputError(`${what} is a whole number from ${least} to ${most}, not ${value}`);
}

/** Runs are dealt to the shards in turn. `dealt` is how many earlier scenarios have had. */
export function chooseSeeds(first: number, count: number, shard?: Shard, dealt = 0): Seeds {
  checkWhole("The count of seeds", count, 1, SEEDS_MAX);
  checkWhole("A seed", first, 0, Number.MAX_SAFE_INTEGER - count + 1);
  if (!shard) return { first, count, step: 1 };
  const step = checkWhole("The count of shards", shard.total, 1, SEEDS_MAX);
  const index = checkWhole("A shard's number", shard.index, 1, step);
  const skipped = (index - 1 - (dealt % step) + step) % step;
  return { first: first + skipped, count: Math.max(0, Math.ceil((count - skipped) / step)), step };
}

/** Yields in the order of the seeds. Leaving the loop early stops the threads. A failure is always measured in full. */
export async function* runSeeds(
  scenario: Scenario,
  { first, count, step }: Seeds,
  { jobs, modules, wantsPeak }: Pick<RunOptions, "modules" | "wantsPeak"> & { jobs?: number } = {},
): AsyncGenerator<RunResult, void> {
  if (jobs !== undefined) checkWhole("The count of jobs", jobs, 1, JOBS_MAX);
  if (count === 1) yield simulate(scenario, { seed: first, modules });
  if (count <= 1) return;

  const { Piscina } = await import("piscina");
  const threads = Math.min(jobs ?? availableParallelism(), count);
  const pool = new Piscina<number, RunResult>({
    filename: packagePath("dist", "sim", "campaign", "worker.js"),
    workerData: { scenario, modules, wantsPeak },
    minThreads: threads,
    maxThreads: threads,
    // The caller's own flags, such as --input-type, may not suit a worker.
    execArgv: [],
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_HEAP_MB },
  });
  const waiting: Promise<RunResult>[] = [];
  const firstRuns: Promise<RunResult>[] = [];
  try {
    for (let started = 0; started < count || waiting.length > 0; ) {
      while (started < count && waiting.length < threads * RUNS_AHEAD_PER_THREAD) {
        const run = pool.run(first + step * started++);
        // An error is thrown in its turn, below, and not at all once the caller has left.
        run.catch(() => {});
        waiting.push(run);
        if (firstRuns.length < threads) firstRuns.push(run);
      }
      yield await (waiting.shift() as Promise<RunResult>);
    }
  } finally {
    // Each thread has had one of these. Node 20 can abort if one is ended while it still loads.
    await Promise.allSettled(firstRuns);
    await pool.destroy();
  }
}
