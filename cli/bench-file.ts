import { existsSync } from "node:fs";
import { loadBench } from "../toolchain/bench/load.js";
import type { Bench } from "../toolchain/bench/types.js";
import { InputError } from "../input/input-error.js";

export const DEFAULT_BENCH = "bench.yaml";

/** Someone with no file of the default name has probably not made one yet. */
export async function loadBenchArgument(path: string): Promise<Bench> {
  if (path !== DEFAULT_BENCH || existsSync(path)) return loadBench(path);
  throw new InputError(`${path}: No such file. Name your bench, or write one with: driftlock init`);
}
