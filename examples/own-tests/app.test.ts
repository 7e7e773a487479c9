import { type ScenarioFile, simulate, simulateSeeds } from "driftlock/sim";
import { expect, test } from "vitest";

const baseDir = import.meta.dirname;
const start = "2026-01-01T00:00:00Z";
const gates: ScenarioFile = {
  start,
  duration: "2min",
  nodes: [{ id: "gate", count: 2, app: "app.ts" }],
};

const announce = (at: string, startS: number) => ({
  at,
  topic: "race/start",
  payload: String(Date.parse(start) + startS * 1000),
});

/** The true time of each opening, in seconds from the start of the run, and what was published. */
async function race(changes: Partial<ScenarioFile>) {
  const openedS: number[] = [];
  const topics: string[] = [];
  const { violations } = await simulate(
    { ...gates, ...changes },
    {
      baseDir,
      onLog(record) {
        if ("topic" in record) topics.push(record.topic);
        if ("pin" in record && record.value === 1) {
          openedS.push((record.atMs - Date.parse(start)) / 1000);
        }
      },
    },
  );
  expect(violations).toEqual([]);
  return { openedS, topics };
}

test("both gates open on time, though one has lost its network", async () => {
  const { openedS } = await race({
    inputs: [announce("60s", 90)],
    faults: [{ at: "70s", kind: "outage", node: "gate2", for: "40s" }],
  });
  expect(openedS).toEqual([expect.closeTo(90, 2), expect.closeTo(90, 2)]);
});

test("a postponed race starts only at its new time", async () => {
  const { openedS } = await race({ inputs: [announce("60s", 90), announce("70s", 100)] });
  expect(openedS).toEqual([expect.closeTo(100, 2), expect.closeTo(100, 2)]);
});

test("a gate that hears too late stays shut, and says so", async () => {
  const { openedS, topics } = await race({ inputs: [announce("60s", 59)] });
  expect(openedS).toEqual([]);
  expect(topics.sort()).toEqual(["race/missed/gate1", "race/missed/gate2"]);
});

test("random faults neither crash the app nor break a promise", async () => {
  const chaos = { ...gates, chaos: true, inputs: [announce("20s", 40)] };
  for await (const run of simulateSeeds(chaos, { baseDir, count: 10 })) {
    expect(run.violations, `seed ${run.seed}`).toEqual([]);
  }
});
