import { expect, test } from "vitest";
import { formatRun } from "../../../../sim/results/output/table.js";
import { locateScenario } from "../../../../sim/scenario/bundled.js";
import { loadScenario } from "../../../../sim/scenario/load.js";
import { simulate } from "../../../../sim/campaign/simulate.js";
import { CONNECT, run, sabotaged } from "../../run.js";

const NONE = { wrong: 0, unknown: 0 };
const ATTACH = `${CONNECT} var order = require("driftlock-order").attach(clock);`;
const wires = [{ from: "a.D4", to: "b.D5", delay: "1ms" }];
const signaller = {
  code: `${ATTACH} setInterval(() => { order.event(); digitalPulse(D4, 1, 100); }, 3000);`,
};
const watcher = { code: `${ATTACH} setWatch(() => order.event(), D5, { repeat: true });` };

test("the bundled scenario has anomalies under Lamport order, and none with commit wait", async () => {
  const scenario = await loadScenario(locateScenario("anomaly"));
  for (const seed of [1, 2, 3]) {
    const result = simulate(scenario, { seed });
    expect(result.ok).toBe(true);
    expect(result.anomalies).toMatchObject({
      effects: 23,
      lamport: { wrong: 23, unknown: 0 },
      vector: { wrong: 0, unknown: 23 },
      hybrid: NONE,
      physical: NONE,
    });
    expect(formatRun("anomaly", scenario, result)).toMatch(/Lamport order +23 +0\n/);
  }
  // Handlers that take time would keep the bounds apart by themselves.
  for (const node of scenario.nodes) {
    node.config.commitWait = false;
    node.handlerTimeMs = 0;
  }
  expect(simulate(scenario).anomalies.physical).toEqual({ wrong: 0, unknown: 23 });
});

test("a pulse is one effect, and a pin that nobody reads is none", async () => {
  const effectsOn = async (code: string) =>
    (await run({ nodes: [signaller, { code }], wires })).anomalies.effects;
  expect(await effectsOn(watcher.code)).toBe(3);
  expect(await effectsOn(`${ATTACH} setInterval(() => D5.read() && order.event(), 30);`)).toBe(3);
  expect(await effectsOn(`${ATTACH} setInterval(() => order.event(), 30);`)).toBe(0);
  expect(await run({ nodes: [signaller, watcher] })).not.toHaveProperty("anomalies");
});

test("boards with no bounds are ordered by now()", async () => {
  const skewed = (byMs: number) =>
    sabotaged(`clock.bounds = () => undefined;
      clock.now = () => real.now() && real.now() + (clock.id === "b" ? ${byMs} : 0);`);
  const anomaliesAt = async (byMs: number) =>
    (await run({ nodes: [signaller, watcher], wires }, skewed(byMs))).anomalies;
  const unknown = { wrong: 0, unknown: 3 };
  expect(await anomaliesAt(20)).toMatchObject({ now: NONE, physical: unknown, hybrid: unknown });
  expect((await anomaliesAt(-20)).now).toEqual({ wrong: 3, unknown: 0 });
});

test("bounds from an oscillator outside its rating can be wrong", async () => {
  const faults = [
    { at: "2s", kind: "half-open", for: "8s" },
    { at: "2s", kind: "drift", node: "b", byPpm: -100_000 },
  ];
  const { anomalies, broken } = await run({ nodes: [signaller, watcher], wires, faults });
  expect(anomalies).toMatchObject({ physical: { wrong: 3 }, hybrid: { wrong: 3 } });
  expect(broken).toEqual([]);
});
