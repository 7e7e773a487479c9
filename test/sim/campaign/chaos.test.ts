import { expect, test } from "vitest";
import { COMMON_KINDS, faultsOf } from "../../../sim/campaign/chaos.js";
import { bundledScenarios, simulate } from "../../../sim/index.js";
import { locateScenario } from "../../../sim/scenario/bundled.js";
import { writeFault } from "../../../sim/scenario/events.js";
import { loadScenario } from "../../../sim/scenario/load.js";
import { resolveScenario } from "../../../sim/scenario/resolve.js";
import { simulate as simulateLoaded } from "../../../sim/campaign/simulate.js";
import { run, sabotaged } from "../run.js";

const nodes = [{ id: "lamp", count: 3 }];
const SEEDS = Array.from({ length: 300 }, (_, seed) => seed);

test("chaos has every kind, tiny and huge, at boot, overlapping, on one board and on all", async () => {
  const scenario = await resolveScenario({ duration: "1h", nodes, chaos: true });
  const runs = SEEDS.map((seed) => faultsOf(scenario, seed));
  for (const kind of COMMON_KINDS) {
    const faults = runs.flat().filter((fault) => fault.kind === kind);
    expect(Math.min(...faults.map(({ atMs }) => atMs)), kind).toBe(0);
    for (const key of ["forMs", "byMs", "byPpm"].filter((each) => each in faults[0])) {
      const sizes = faults.map((fault) => Math.abs(fault[key]));
      expect(Math.min(...sizes), `${kind} ${key}`).toBeLessThan(1);
      expect(Math.max(...sizes), `${kind} ${key}`).toBeGreaterThan(10_000);
    }
    if (kind.startsWith("gateway")) continue;
    expect(new Set(faults.map(({ nodeIds }) => nodeIds.length))).toEqual(new Set([1, 3]));
  }
  const overlapping = runs.filter((faults) =>
    faults.some((fault, index) => faults[index + 1]?.atMs < fault.atMs + fault.forMs),
  );
  expect(overlapping.length).toBeGreaterThan(runs.length / 2);
});

test.each(["90s", "10min", "366d"])(
  "%s of chaos ends in time, and can be pasted back",
  async (duration) => {
    const scenario = await resolveScenario({ duration, nodes, chaos: true, start: "1970-01-01" });
    for (const seed of SEEDS) {
      const faults = faultsOf(scenario, seed);
      const endMs = Math.max(...faults.map((fault) => fault.atMs + (fault.forMs ?? 0)));
      expect(endMs).toBeLessThan(scenario.durationMs - 60_000);
      expect(faults.filter(({ kind, byMs }) => kind === "gateway-step" && byMs < 0)).toEqual([]);
      const pasted = await resolveScenario({ duration, nodes, faults: faults.map(writeFault) });
      expect(pasted.faults).toEqual(faults);
    }
  },
);

test("a result's faults, after the scenario's own, give the same run without chaos", async () => {
  const own = { at: "100s", kind: "crash", node: "lamp" } as const;
  const first = await simulate({ duration: "2min", nodes, faults: [own], chaos: true });
  expect(first.faults[0]).toEqual(own);
  expect(first.faults.length).toBeGreaterThan(4);
  expect(await simulate({ duration: "2min", nodes, faults: first.faults })).toEqual(first);
});

test("chaos leaves time to catch a clock that never syncs", async () => {
  const stuck = sabotaged('clock.status = function () { return "unsynced"; };');
  for (let seed = 0; seed < 30; seed++) {
    const { broken } = await run({ duration: "90s", chaos: true, seed }, stuck);
    expect(broken, `seed ${seed}`).toContain("progress");
  }
});

test("a slice of the bundled chaos breaks no promise", async () => {
  const failures = [];
  let faultCount = 0;
  const scenario = await loadScenario(locateScenario("chaos"));
  for (let seed = 1; seed <= 200; seed++) {
    const { violations, faults } = simulateLoaded(scenario, { seed, wantsPeak: false });
    failures.push(...violations.map((violation) => ({ seed, ...violation })));
    faultCount += faults.length;
  }
  expect(failures).toEqual([]);
  expect(faultCount).toBeGreaterThan(2000);
});

test.each(bundledScenarios())("the bundled $name passes", async ({ name }) => {
  const { violations, expectations } = await simulate(name);
  expect([...violations, ...expectations.filter(({ ok }) => !ok)]).toEqual([]);
});
