/** Turns the command line into scenarios and their seeds, before anything runs. */
import { InputError } from "../../input/input-error.js";
import type { Given } from "../results/output/replay.js";
import { locateScenario } from "../scenario/bundled.js";
import { loadScenario } from "../scenario/load.js";
import type { Scenario } from "../scenario/types.js";
import { chooseSeeds, type Seeds, type Shard } from "./seeds.js";
import { keepFaults } from "./shrink.js";

export interface PlanOptions {
  seed?: number;
  seeds?: number;
  shard?: Shard;
  faults?: number[];
}

export interface Batch extends Given {
  path: string;
  scenario: Scenario;
  seeds: Seeds;
}

export async function planBatches(names: string[], options: PlanOptions): Promise<Batch[]> {
  const { seeds: count = 1, shard, faults: faultNumbers } = options;
  if (faultNumbers && (names.length > 1 || count > 1)) {
    throw new InputError("--faults picks from one run, so give it one scenario and one seed");
  }
  const batches: Batch[] = [];
  for (const [index, name] of names.entries()) {
    const path = locateScenario(name);
    const whole = await loadScenario(path);
    const seed = options.seed ?? whole.seed;
    const seeds = chooseSeeds(seed, count, shard, index * count);
    const scenario = faultNumbers ? keepFaults(whole, seed, faultNumbers) : whole;
    batches.push({ name, faultNumbers, path, scenario, seeds });
  }
  return batches;
}

export function inputFilesOf({ path, scenario }: Batch): string[] {
  const scripts = new Set(
    scenario.nodes.flatMap(({ app, stubs }) => [app ?? [], stubs ?? []].flat()),
  );
  // A Lua app has no source map.
  const sources = [...scripts].flatMap((script): string[] =>
    script.sourceMap ? JSON.parse(script.sourceMap).sources : [script.path],
  );
  return [path, ...sources, ...new Set(scenario.nodes.flatMap((node) => node.tracePath ?? []))];
}
