/**
 * The default engine's peaks, held to the real interpreter's, with the variables of Linux.
 * With ESPRUINO_BIN, measured.json is checked again. With MEASURE_PEAKS as well, it is written.
 */
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { simulate } from "../../../../../sim/campaign/simulate.js";
import { VirtualNode } from "../../../../../sim/engine/virtual-node.js";
import { loadScenario } from "../../../../../sim/scenario/load.js";
import { resolveScenario } from "../../../../../sim/scenario/resolve.js";
import type { Scenario } from "../../../../../sim/scenario/types.js";
import { buildApp } from "../../../../../toolchain/app/espruino/app.js";
import { packagePath } from "../../../../../toolchain/package-path.js";
import { describeOnEspruino } from "../../../../support/espruino.js";
import { interpreter } from "../../interpreter/engines.js";
import { peakByBallast } from "./ballast.js";

const HERE = packagePath("test/sim/boards/espruino/memory");
const MEASURED_PATH = join(HERE, "measured.json");
/** An example needs its scenario, and so the lock-step engine, which errs by a few dozen variables. */
const measured: Record<"ballast" | "lockStep", Record<string, number>> = JSON.parse(
  readFileSync(MEASURED_PATH, "utf8"),
);

/** Long enough for each example to do all that it does. */
const EXAMPLE_SECONDS = {
  blink: 10,
  "first-switch": 130,
  "own-tests": 70,
  "shared-pump": 70,
  "sleeping-sensor": 10,
  starter: 10,
  vibration: 5,
};
/** Each loads its modules and no more. An app's share is what it needs beyond one of these. */
const BASELINES = ["bare/group", "bare/clock"];
/** It needs less than the ballast can measure, so the engine's own count stands in, which is stricter. */
const NO_MODULES = "bare/nothing";
const APPS = readdirSync(join(HERE, "apps")).map((file) => `apps/${file.replace(".js", "")}`);
const EXAMPLES = Object.keys(EXAMPLE_SECONDS);
/** A real connection does not go the same way twice. */
const RECHECK_TOLERANCE = 0.04;

/** The ballast is measured on Linux, which loads no part for its chip. The examples have ESP32s. */
const BOARDS = { ballast: "LINUX", lockStep: "ESP32" };

async function scenarioOf(name: string, board = BOARDS.ballast): Promise<Scenario> {
  const seconds = EXAMPLE_SECONDS[name as keyof typeof EXAMPLE_SECONDS];
  if (!seconds) {
    return resolveScenario(
      { duration: "10s", nodes: [{ id: "a", board, app: `${name}.js` }] },
      HERE,
    );
  }
  const scenario = await loadScenario(packagePath(`examples/${name}/scenario.yaml`));
  return { ...scenario, durationMs: seconds * 1000, warmupMs: 0 };
}

async function peakOf(name: string, board = BOARDS.ballast, engine = {}): Promise<number> {
  const scenario = await scenarioOf(name, board);
  for (const node of scenario.nodes) node.profile = { ...node.profile, variables: Infinity };
  const { violations, nodes } = simulate({ ...scenario, ...engine });
  expect(violations).toEqual([]);
  return Math.max(...nodes.map(({ variablesPeak }) => variablesPeak ?? NaN));
}

async function baselineOf(name: string): Promise<string> {
  const modules = (await scenarioOf(name)).nodes[0].app?.modules ?? [];
  if (modules.includes("driftlock-group")) return "bare/group";
  return modules.includes("driftlock") ? "bare/clock" : NO_MODULES;
}

test("every example is measured", () => {
  const names = readdirSync(packagePath("examples"));
  expect(EXAMPLES).toEqual(names.filter((name) => name !== "README.md"));
});

test.each(BASELINES)("%s is counted in full, and at most a quarter over", async (name) => {
  const ratio = (await peakOf(name)) / measured.ballast[name];
  expect(ratio).toBeGreaterThanOrEqual(1);
  expect(ratio).toBeLessThanOrEqual(1.25);
});

test.each([...APPS, ...EXAMPLES])(
  "%s is counted in full, and its share at most half over",
  async (name) => {
    const method = EXAMPLES.includes(name) ? "lockStep" : "ballast";
    const real = measured[method];
    const baseline = await baselineOf(name);
    const peak = await peakOf(name);
    const base = await peakOf(baseline, BOARDS[method]);
    const realBase = baseline === NO_MODULES ? base : real[baseline];
    const share = peak - base;
    expect(peak).toBeGreaterThanOrEqual(real[name]);
    expect(share).toBeLessThanOrEqual(1.5 * (real[name] - realBase));
  },
);

describeOnEspruino("on the real interpreter", () => {
  function check(table: Record<string, number>, name: string, peak: number): void {
    if (process.env.MEASURE_PEAKS) {
      table[name] = peak;
      writeFileSync(MEASURED_PATH, `${JSON.stringify(measured, null, 2)}\n`);
    }
    const advice = `It needs ${peak}. To measure again, set MEASURE_PEAKS=1`;
    expect(Math.abs(peak / table[name] - 1), advice).toBeLessThan(RECHECK_TOLERANCE);
  }

  test.each([...BASELINES, ...APPS])("%s needs what was measured by ballast", async (name) => {
    check(measured.ballast, name, await peakByBallast(await buildApp(join(HERE, `${name}.js`))));
  });

  const inLockStep = [...BASELINES, ...EXAMPLES];
  test.each(inLockStep)("%s needs what was measured in lock step", async (name) => {
    // The interpreter would count the probes' calls too, which no board has.
    const probes = vi.spyOn(VirtualNode.prototype, "probes").mockReturnValue([]);
    onTestFinished(() => probes.mockRestore());
    check(measured.lockStep, name, await peakOf(name, BOARDS.lockStep, { interpreter }));
  });
});
