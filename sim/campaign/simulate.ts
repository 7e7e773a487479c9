/** One run: the engine, and all its observers. */
import { type CheckOptions, Checks } from "../checks/all.js";
import type { Observer } from "../engine/observer.js";
import { World, type WorldOptions } from "../engine/world.js";
import { circumstancesOf } from "../results/blame.js";
import { Digest } from "../results/digest.js";
import { Expectations } from "../results/figures/expectations.js";
import { Figures } from "../results/figures/figures.js";
import { type Sample, takeSamples } from "../results/figures/sample.js";
import { Log, type LogListener } from "../results/log.js";
import type { RunResult } from "../results/result.js";
import { writeFault } from "../scenario/events.js";
import type { Scenario } from "../scenario/types.js";
import { faultsOf } from "./chaos.js";
import { Warnings } from "../results/warnings.js";

export interface RunOptions extends WorldOptions, CheckOptions {
  /** Called in order of time. */
  onLog?: LogListener;
  /** Called for each node each second, warmup included. Only one node's samples are in order. */
  onSample?: (sample: Sample) => void;
  /** Makes further observers, which hear of each event after the checks. */
  observe?: (world: World, checks: Checks) => Observer[];
}

/** Runs a scenario in virtual time. The result depends on nothing but the arguments. */
export function simulate(scenario: Scenario, options: RunOptions = {}): RunResult {
  const faults = faultsOf(scenario, options.seed ?? scenario.seed);
  const world = new World({ ...scenario, faults, chaos: false }, options);
  try {
    return judge(world, options);
  } finally {
    world.close();
  }
}

function judge(world: World, options: RunOptions): RunResult {
  const { onLog, onSample } = options;
  const checks = new Checks(world, options);
  const figures = new Figures(world, checks.clocks);
  const expected = new Expectations(world);
  const digest = new Digest(world, checks.clocks);
  const warnings = new Warnings(world.scenario, checks.clocks);
  world.run([
    digest,
    ...checks.observers,
    figures,
    expected,
    warnings,
    onLog ? new Log(world, onLog) : {},
    onSample ? takeSamples(checks.clocks, onSample) : {},
    ...(options.observe?.(world, checks) ?? []),
  ]);

  const violations = checks.violations().map((violation) => ({
    ...violation,
    ...circumstancesOf(world.scenario.faults, violation.node, violation.atS * 1000),
  }));
  const expectations = expected.judge(figures.nodes);
  const nodes = figures.results();
  // The peaks are sampled, and an observer's questions can move the samples.
  const hashed = nodes.map((node) => ({ ...node, variablesPeak: 0, heapPeakBytes: 0 }));
  digest.addText(JSON.stringify([world.seed, hashed]));
  return {
    ok: violations.length === 0 && expectations.every((expectation) => expectation.ok),
    seed: world.seed,
    digest: digest.finish(),
    violations,
    expectations,
    warnings: warnings.list(),
    nodes,
    ...checks.findings(),
    faults: world.scenario.faults.map(writeFault),
  };
}
