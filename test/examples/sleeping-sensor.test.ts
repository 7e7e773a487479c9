import { expect, test } from "vitest";
import { median } from "../../benchmarks/rig/statistics.js";
import type { LogRecord } from "../../sim/results/result.js";
import { loadScenario } from "../../sim/scenario/load.js";
import type { Scenario } from "../../sim/scenario/types.js";
import { simulate } from "../../sim/campaign/simulate.js";

const example = await loadScenario("examples/sleeping-sensor/scenario.yaml");

/** The probe's power pin is high from each boot until the sleep, so it counts joining Wi-Fi too. */
function live(scenario: Scenario) {
  const log: LogRecord[] = [];
  const result = simulate(scenario, { wantsPeak: false, onLog: (record) => log.push(record) });
  const edgesMs = (level: number) =>
    log.filter((record) => "pin" in record && record.value === level).map(({ atMs }) => atMs);
  const wakesMs = edgesMs(1);
  const awakeMs = edgesMs(0).map((sleptMs, index) => sleptMs - wakesMs[index]);
  const readings = log.flatMap((record) => ("topic" in record ? JSON.parse(record.payload) : []));
  return { ...result, wakesMs, awakeMs, readings };
}

// The sleep oscillator is fast on one seed and slow on the other.
test.each([1, 3])("a week gives 1,008 truly stamped readings from short wakes, seed %d", (seed) => {
  const { ok, expectations, nodes, wakesMs, awakeMs, readings } = live({ ...example, seed });
  expect(ok).toBe(true);
  expect(expectations.find(({ name }) => name === "published")!.actual).toBe(1008);
  expect(readings).toHaveLength(1008);
  readings.forEach(({ value, at }, index) => {
    expect(value).toBeCloseTo(0.42);
    expect(at.earliest <= wakesMs[index] && wakesMs[index] <= at.latest).toBe(true);
    expect(Math.round((wakesMs[index] - example.startMs) / 600_000)).toBe(index);
  });
  expect(median(readings.map(({ at }) => at.latest - at.earliest))).toBeLessThan(20);
  expect(median(awakeMs)).toBeLessThan(3000);
  // One for the reading, one for its mark, and a few to erase what is delivered.
  expect(nodes[0].flashWrites).toBeLessThan(2.1 * 1008);
});

test("with no gateway it goes back to sleep, and delivers those readings later", () => {
  const { violations, awakeMs, readings } = live({
    ...example,
    durationMs: 65 * 60_000,
    faults: [{ kind: "gateway-restart", atMs: 15 * 60_000, forMs: 20 * 60_000 }],
  });
  expect(violations).toEqual([]);
  expect(awakeMs.map((ms) => Math.floor(ms / 1000))).toEqual([0, 0, 20, 20, 0, 0, 0]);
  expect(readings.map(({ at }) => at !== null)).toEqual([
    true,
    true,
    false,
    false,
    true,
    true,
    true,
  ]);
});
