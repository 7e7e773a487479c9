/** Turns the command line into scenarios and their seeds, before anything runs. */
import { InputError } from "../../input/input-error.js";
import { locateInterpreter } from "../boards/interpreter/locate.js";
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
  interpreter?: string;
}

export interface Batch extends Given {
  path: string;
  scenario: Scenario;
  seeds: Seeds;
}

export async function planBatches(names: string[], options: PlanOptions): Promise<Batch[]> {
  const { seeds: count = 1, shard, faults: faultNumbers, interpreter } = options;
  if (faultNumbers && (names.length > 1 || count > 1)) {
    throw new InputError("--faults picks from one run, so give it one scenario and one seed");
  }
  const engine = interpreter === undefined ? {} : { interpreter: locateInterpreter(interpreter) };
  const batches: Batch[] = [];
  for (const [index, name] of names.entries()) {
    const path = locateScenario(name);
    const whole = { ...(await loadScenario(path)), ...engine };
    const seed = options.seed ?? whole.seed;
    const seeds = chooseSeeds(seed, count, shard, index * count);
    const scenario = faultNumbers ? keepFaults(whole, seed, faultNumbers) : whole;
    batches.push({ name, faultNumbers, interpreter, path, scenario, seeds });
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
  return [
    path,
    scenario.interpreter ?? [],
    sources,
    ...new Set(scenario.nodes.flatMap((node) => node.tracePath ?? [])),
  ].flat();
}
