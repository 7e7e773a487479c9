import { faultsOf } from "./chaos.js";
import { scheduleFault } from "../engine/faults.js";
import { scheduleInput } from "../engine/inputs.js";
import { type RunOptions, World } from "../engine/world.js";
import type { NodeResult, RunResult } from "../results/result.js";
import { writeFault } from "../scenario/events.js";
import type { Scenario } from "../scenario/types.js";

export type { RunOptions };

const SWEEP_PERIOD_MS = 1000;

/** Runs a scenario in virtual time. The result depends on nothing but the arguments. */
export function simulate(scenario: Scenario, options: RunOptions = {}): RunResult {
  const faults = faultsOf(scenario, options.seed ?? scenario.seed);
  const world = new World({ ...scenario, faults, chaos: false }, options);
  const { queue, host, nodes, digest } = world;

  // An input at time 0 is in force before any script starts, and a fault strikes just after.
  for (const input of scenario.inputs) scheduleInput(world, input);
  for (const node of nodes) queue.at(0, () => node.boot());
  for (const fault of faults) scheduleFault(world, fault);
  queue.every(SWEEP_PERIOD_MS, () => host.eachSecond());
  if (world.peers) queue.every(SWEEP_PERIOD_MS, () => world.peers?.sample());
  queue.runUntil(scenario.durationMs);
  const peers = world.peers?.finish();

  for (const node of nodes) {
    node.catchUp();
    node.figures.stopped(scenario.durationMs);
  }
  const violations = world.violations();
  const expectations = world.expectations.judge(nodes);
  const results = nodes.map(
    ({ id, figures, board }): NodeResult => ({
      id,
      ...figures.summary(),
      flashWrites: board.storage.flashWrites,
      status: board.isOn ? (board.observeClock()?.status() ?? "unsynced") : "off",
    }),
  );
  digest.addText(JSON.stringify([world.seed, results]));
  return {
    ok: violations.length === 0 && expectations.every((expectation) => expectation.ok),
    seed: world.seed,
    digest: digest.finish(),
    violations,
    expectations,
    nodes: results,
    ...(peers && { peers }),
    ...(world.order && scenario.wires.length > 0 && { anomalies: world.order.anomalies }),
    faults: faults.map(writeFault),
  };
}
