import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Exhibits } from "../../../../sim/campaign/exhibits.js";
import { condense } from "../../../../sim/results/report/condense.js";
import { Recorder, type ReportRun } from "../../../../sim/results/report/index.js";
import { condenseOrder, OrderRecorder } from "../../../../sim/results/report/order-recorder.js";
import { resolveScenario } from "../../../../sim/scenario/resolve.js";
import { simulate } from "../../../../sim/campaign/simulate.js";
import { steady } from "../../run.js";
import { scratchFolder } from "../../scenario/scratch.js";
import { recorded } from "./recorded.js";

const write = scratchFolder();
const detailOf = (run: ReportRun) => condense([run]).runs.items[0].detail;

test("the timeline agrees with the result, and the oscillator's curve with its offset", async () => {
  const run = await recorded({ duration: "10min", nodes: [{ id: "a", oscillator: steady(20) }] });
  const [{ timeline, stability, errorMaxMs }] = detailOf(run).boards.items;
  expect(Math.max(...timeline.errorHighMs.map(Math.abs))).toBe(Number(errorMaxMs.toPrecision(3)));
  expect(timeline.boundLowMs[300]).toBeLessThan(timeline.errorLowMs[300]);
  expect(timeline.boundHighMs[300]).toBeGreaterThan(timeline.errorHighMs[300]);
  expect(stability.oscillator.at(-1)).toMatchObject({ tauS: 500, mtieMs: 10 });
  expect(stability.clock.at(-1).mtieMs).toBeLessThan(10);
});

test("a reboot ends a stretch, though the board is synced again by the next sample", async () => {
  const faults = [{ at: "3min", kind: "reboot" }];
  const run = await recorded({ duration: "6min", nodes: [{ id: "a" }], faults });
  const [{ stability }] = detailOf(run).boards.items;
  expect(stability.clock.at(-1).tauS).toBe(100);
  expect(stability.oscillator.at(-1).tauS).toBe(200);
});

test("faults keep their extent and their boards, those of chaos too", async () => {
  const nodes = [{ id: "lamp", count: 2 }, { id: "door" }];
  const faults = [
    { at: "9s", kind: "crash", node: "lamp" },
    { at: "2s", kind: "gateway-step", by: "-1s" },
    { at: "3s", kind: "outage", for: "2s" },
  ];
  const detail = detailOf(await recorded({ duration: "10s", nodes, faults }));
  expect(detail.faults.items).toMatchObject([
    { atMs: 2000, forMs: 0, byMs: -1000, target: "gateway" },
    { atMs: 3000, forMs: 2000, target: "all" },
    { atMs: 9000, forMs: null, target: 0 },
  ]);
  expect(detail.targets).toEqual([["lamp1", "lamp2"]]);
  const chaotic = await recorded({ duration: "20min", nodes, chaos: true });
  expect(chaotic.result.faults.length).toBeGreaterThan(0);
  expect(detailOf(chaotic).faults.items).toHaveLength(chaotic.result.faults.length);
});

test("2,000 boards for 366 days fit a few megabytes, with every peak", async () => {
  const scenario = await resolveScenario({ duration: "366d", nodes: [{ id: "n", count: 2000 }] });
  const recorder = new Recorder(scenario);
  const stepMs = Math.floor(scenario.durationMs / 700_000) * 1000;
  for (let nodeIndex = 0; nodeIndex < 2000; nodeIndex++) {
    for (let step = 1; step <= 700; step++) {
      const errorMs = step === 1 + (nodeIndex % 700) ? -777 : Math.sin(step * nodeIndex) / 7;
      const [earliestMs, latestMs] = [errorMs - 2.345, errorMs + 2.345];
      const atMs = step * stepMs;
      recorder.onSample({
        nodeIndex,
        atMs,
        boots: 1,
        status: "synced",
        errorMs,
        earliestMs,
        latestMs,
        phaseErrorMs: step / 3,
      });
    }
  }
  const small = await recorded({ duration: "5s", nodes: [{ id: "a" }] });
  const result = {
    ...small.result,
    nodes: scenario.nodes.map(({ id }) => ({ ...small.result.nodes[0], id })),
    violations: [{ promise: "app" as const, node: "n1999", atS: 5, message: "x".repeat(1e6) }],
  };
  const run = { ...small, result, recording: recorder.finish(result) };

  const boards = detailOf(run).boards.items;
  expect(boards).toHaveLength(2000);
  expect(boards[0].id).toBe("n1999");
  expect(boards[0].timeline.status).toHaveLength(500);
  expect(boards.filter(({ timeline }) => timeline.errorLowMs.includes(-777))).toHaveLength(2000);
  expect(boards.filter(({ stability }) => stability)).toHaveLength(200);
  for (const count of [1, 20]) {
    const runs = Array.from({ length: count }, () => ({ ...run }));
    expect(JSON.stringify(condense(runs)).length).toBeLessThan(5e6);
  }
});

test("of many runs, failures come first and get charts", async () => {
  const passed = await recorded({ duration: "5s", nodes: [{ id: "a" }] });
  const runs = Array.from({ length: 30 }, (_, seed) => ({
    ...passed,
    result: { ...passed.result, seed, ok: seed !== 29 },
  }));
  const page = condense(runs);
  expect(page).toMatchObject({ failedRuns: 1, runs: { total: 30 } });
  const charted = page.runs.items.filter(({ detail }) => detail).map(({ seed }) => seed);
  expect(charted).toEqual([29, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
});

test("a restart by the app itself ends a stretch", async () => {
  // Each boot begins just after a sample, so the board is synced again by the next.
  const app = write("restart.js", 'require("driftlock").connect(); setTimeout(E.reboot, 90000);');
  const [{ stability, timeline }] = detailOf(
    await recorded({ duration: "5min", nodes: [{ id: "a", app }] }),
  ).boards.items;
  expect(timeline.status).toMatch(/^s+$/);
  expect(stability.clock.at(-1).tauS).toBe(50);
});

test("the totals count the runs that are not listed", async () => {
  const scenario = await resolveScenario({ duration: "1s", nodes: [{ id: "a" }] });
  const report = write("many.html", "");
  const exhibits = new Exhibits({ report });
  const batch = { name: "a.yaml", scenario, seeds: { first: 1, count: 2500, step: 1 } };
  const result = simulate(scenario);
  for (let seed = 1; seed <= 2500; seed++)
    exhibits.add(batch, { ...result, seed, ok: seed > 1200 });
  exhibits.write();
  const page = JSON.parse(/id="data"[^>]*>(.*)<\/script>/.exec(readFileSync(report, "utf8"))[1]);
  expect(page).toMatchObject({ failedRuns: 1200, runs: { total: 2500 } });
  expect(page.runs.items).toHaveLength(1000);
});

test("the diagram ends at the first breach of causality, within its share of the file", () => {
  const recorder = new OrderRecorder();
  for (let id = 1; id <= 20_000; id++) {
    const stamp = { node: "a", lamport: id, vector: { a: id } };
    const event = { kind: "local" as const, label: 7, boots: 1, isWaived: false, crossings: [] };
    recorder.add({ ...event, id, stamp, atMs: id, breaksCausality: id === 12_345 });
  }
  expect(recorder.finish().events.items).toHaveLength(5000);
  const { events, endsAtBreach } = condenseOrder(recorder.finish(), 1 / 12);
  expect([events.total, events.items.at(-1).atMs, endsAtBreach]).toEqual([20_000, 12_345, true]);
  expect(JSON.stringify(events.items).length).toBeLessThan(130_000);
});
