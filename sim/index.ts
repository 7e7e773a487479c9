/** `driftlock/sim`: the simulator as a library. docs/simulator.md shows it in a test. */
import { fileURLToPath } from "node:url";
import { locateInterpreter } from "./boards/interpreter/locate.js";
import { failuresOf, type Shrunk } from "./results/failure.js";
import { chooseSeeds, runSeeds } from "./campaign/seeds.js";
import { keepFaults, shrinkFailure } from "./campaign/shrink.js";
import type { LogRecord, RunResult } from "./results/result.js";
import { locateScenario } from "./scenario/bundled.js";
import { loadScenario } from "./scenario/load.js";
import { resolveScenario } from "./scenario/resolve.js";
import type { ScenarioFile } from "./scenario/schema.js";
import type { Scenario } from "./scenario/types.js";
import { simulate as run } from "./campaign/simulate.js";

export { InputError } from "../input/input-error.js";
export type { Failure } from "./results/failure.js";
export type {
  ExpectationResult,
  LogRecord,
  NodeResult,
  PromiseName,
  RunResult,
  Violation,
  Warning,
} from "./results/result.js";
export { type BundledScenario, bundledScenarios } from "./scenario/bundled.js";
export type { WrittenFault } from "./scenario/schema.js";
export type { ScenarioFile, Shrunk };

/** A file's path or URL, a bundled scenario's name, or what a scenario file would hold. */
export type ScenarioSource = string | URL | ScenarioFile;

export interface SourceOptions {
  /** The default is the scenario's own. */
  seed?: number;
  /** Where the paths in a scenario object start. The default is the current folder. */
  baseDir?: string | URL;
  /** The path of Espruino's Linux build, on which the Espruino boards then run. */
  interpreter?: string | URL;
}

export interface SimulateOptions extends SourceOptions {
  /** Hears each line, pin change and publish of the apps, in order of time. */
  onLog?: (record: LogRecord) => void;
  /** Keeps only these of the run's faults, counted from 1. */
  faultNumbers?: number[];
}

export interface SeedsOptions extends SourceOptions {
  /** How many seeds, counting up from `seed`. */
  count: number;
  /** Runs only part `index` of `total`, counted from 1. */
  shard?: { index: number; total: number };
  /** Worker threads. The default is one for each core. */
  jobs?: number;
}

/** One run. A broken promise gives `ok: false`; only bad input rejects, with an `InputError`. */
export async function simulate(
  source: ScenarioSource,
  options: SimulateOptions = {},
): Promise<RunResult> {
  const { onLog, faultNumbers } = options;
  const scenario = await load(source, options);
  return run(faultNumbers ? keepFaults(scenario, scenario.seed, faultNumbers) : scenario, {
    onLog,
  });
}

/** Many runs on worker threads, in the order of their seeds. Leaving the loop stops them. */
export async function* simulateSeeds(
  source: ScenarioSource,
  options: SeedsOptions,
): AsyncGenerator<RunResult, void> {
  const { count, shard, jobs } = options;
  const scenario = await load(source, options);
  yield* runSeeds(scenario, chooseSeeds(scenario.seed, count, shard), { jobs });
}

/** The fewest faults that still cause a run's first failure, or undefined if the run passes. */
export async function shrink(
  source: ScenarioSource,
  options: SourceOptions = {},
): Promise<Shrunk | undefined> {
  const scenario = await load(source, options);
  const result = run(scenario);
  return result.ok ? undefined : shrinkFailure(scenario, result, failuresOf(result)[0]);
}

async function load(source: ScenarioSource, options: SourceOptions): Promise<Scenario> {
  const toPath = (place: string | URL): string =>
    place instanceof URL ? fileURLToPath(place) : place;
  const scenario =
    typeof source === "string" || source instanceof URL
      ? await loadScenario(locateScenario(toPath(source)))
      : await resolveScenario(source, toPath(options.baseDir ?? "."));
  const { seed = scenario.seed, interpreter } = options;
  return {
    ...scenario,
    seed: chooseSeeds(seed, 1).first,
    interpreter: interpreter === undefined ? undefined : locateInterpreter(toPath(interpreter)),
  };
}
