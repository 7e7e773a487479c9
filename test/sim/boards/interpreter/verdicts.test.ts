/** The start of each scenario, on a few of its boards. `npm run bench:engines` compares them whole. */
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { simulate } from "../../../../sim/campaign/simulate.js";
import { failuresOf } from "../../../../sim/results/failure.js";
import { bundledScenarios } from "../../../../sim/scenario/bundled.js";
import { loadScenario } from "../../../../sim/scenario/load.js";
import type { ScenarioNode } from "../../../../sim/scenario/types.js";
import { packagePath } from "../../../../toolchain/package-path.js";
import { describeOnEspruino } from "../../../support/espruino.js";
import { interpreter } from "./engines.js";

const START_MS = 4000;
const scenarios = [
  ...readdirSync(packagePath("examples"), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => ({ name, path: packagePath("examples", name, "scenario.yaml") })),
  ...bundledScenarios(),
];

const isEarly = ({ atMs }: { atMs: number }) => atMs <= START_MS;
const kindOf = ({ app, profile, config }: ScenarioNode) =>
  JSON.stringify([app?.path, profile, config]);
/** The first three, and the first of each other kind. */
const isNeeded = (node: ScenarioNode, index: number, nodes: ScenarioNode[]) =>
  index < 3 || nodes.map(kindOf).indexOf(kindOf(node)) === index;

describeOnEspruino("the two engines", () => {
  test.each(scenarios)("agree on the start of $name", async ({ path }) => {
    const whole = await loadScenario(path);
    const [faults, inputs] = [whole.faults.filter(isEarly), whole.inputs.filter(isEarly)];
    const isTied = whole.peers || faults.length + inputs.length + whole.wires.length > 0;
    const nodes = isTied ? whole.nodes : whole.nodes.filter(isNeeded);
    const timing = { chaos: false, warmupMs: 0, durationMs: START_MS };
    const start = { ...whole, nodes, faults, inputs, ...timing };
    const [emulated, real] = [start, { ...start, interpreter }].map((scenario) => {
      const result = simulate(scenario);
      return {
        failures: failuresOf(result).map(({ kind, node }) => `${kind} on ${node}`),
        nodes: result.nodes.map(({ status, requests }) => ({ status, requests })),
      };
    });
    expect(real).toEqual(emulated);
  });
});
