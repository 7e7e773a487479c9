import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { simulate } from "../../../../sim/campaign/simulate.js";
import { combine } from "../../../../sim/engine/observer.js";
import { Recorder, writeReport } from "../../../../sim/results/report/index.js";
import { FILE_EVENT_BYTES_MAX } from "../../../../sim/results/report/limits.js";
import { PARTS } from "../../../../sim/results/report/parts.js";
import { resolveScenario } from "../../../../sim/scenario/resolve.js";
import { decode } from "../../../../web/report/traces.js";
import { CONNECT } from "../../run.js";
import { scratchFolder } from "../../scenario/scratch.js";
import { recorded } from "./recorded.js";

const write = scratchFolder();
const BLINK = `${CONNECT} clock.every(1000, function () {
  digitalPulse(D4, 1, 100); print("tick"); clock.publish("beat", "1");
});`;

test("a short run is recorded as its log has it, and recording changes nothing", async () => {
  const written = {
    duration: "30s",
    nodes: [{ id: "lamp", count: 3, app: write("blink.js", BLINK) }],
    faults: [{ at: "20s", kind: "stall", node: "lamp2", for: "300ms" }],
    expect: { pinSkew: { pin: "D4", max: "100ms" } },
  };
  const { result, recording } = await recorded(written);
  const log = [];
  const scenario = await resolveScenario(written);
  expect(simulate(scenario, { onLog: (record) => log.push(record) })).toEqual(result);

  const { pins, skews, console: output } = recording.parts;
  const edges = log.filter(({ node, pin }) => node === "lamp2" && pin);
  const trace = decode(pins.traces.items.find(({ node }) => node === "lamp2"));
  expect(edges.length).toBeGreaterThan(40);
  expect(trace.levels).toEqual([0, ...edges.map(({ value }) => value)]);
  edges.forEach(({ atMs }, at) =>
    expect(trace.timesMs[at + 1]).toBeCloseTo(atMs - scenario.startMs, 2),
  );
  expect(Math.max(...skews[0].skewMs.values)).toBeCloseTo(result.expectations[0].actual, -0.1);
  expect(output.lines.map(([, node, , text]) => [node, text])).toEqual(
    log.flatMap(({ node, pin, text, topic, payload }) =>
      pin ? [] : [[node, text ?? `${topic} ${payload}`]],
    ),
  );
  expect(output.complete).toEqual([{ fromMs: 0, toMs: 30_000 }]);
});

test("a NodeMCU's heap is followed as it grows, and has a gap while the board is off", async () => {
  const grow = `kept = {}
    tmr.create():alarm(1000, tmr.ALARM_AUTO, function() kept[#kept + 1] = ("x"):rep(500) .. #kept end)`;
  const { result, recording } = await recorded({
    duration: "20s",
    nodes: [{ id: "a", board: "NODEMCU_LUA", app: write("grow.lua", grow) }],
    faults: [{ at: "12s", kind: "crash", for: "3s" }],
  });
  const [{ unit, pool, memory }] = recording.parts.load.items;
  const at = (seconds) => memory.values[(seconds * 1000) / memory.slotMs];
  expect(unit).toBe("bytes");
  expect(at(11) - at(3)).toBeGreaterThan(3500);
  expect(at(13)).toBeNull();
  expect(at(18)).toBeLessThan(at(11));
  expect(at(11)).toBeLessThanOrEqual(result.nodes[0].heapPeakBytes);
  expect(pool).toBeGreaterThan(at(11));
});

test("200 busy boards over a day fit 10 MB, and are complete around the failure", async () => {
  const scenario = await resolveScenario({
    duration: "1d",
    nodes: [{ id: "lamp-on-the-landing-", count: 200 }],
  });
  const [periodMs, failedAtMs] = [160_000, 50_000_000];
  const queue = { nowMs: 0, atOrNow: (_, act) => act() };
  const nodes = scenario.nodes.map((spec, index) => ({
    id: spec.id,
    index,
    spec,
    localMs: () => queue.nowMs,
    board: { isOn: true, variablesInUse: () => 1000 + (Math.round(queue.nowMs) % 97) },
    load: { busyMsAt: (atMs) => atMs / 81_234 },
  }));
  const failures = [{ name: "app", atMs: failedAtMs, nodes: [nodes[199].id] }];
  const context = { world: { scenario, queue, nodes }, failures, share: 1 };
  const parts = ["pins", "skews", "console", "load"].map((name) => [name, PARTS[name](context)]);
  const observer = combine(parts.map(([, part]) => part));
  const recorder = new Recorder(scenario);
  const printedMs = [];
  for (let atMs = periodMs; atMs < scenario.durationMs; atMs += periodMs) {
    for (const node of nodes) {
      queue.nowMs = atMs + node.index / 64;
      observer.pinChanged(node, "D4", (atMs / periodMs) % 2, true);
      observer.printed(node, `<température> ${atMs / 7}`, "app");
      printedMs.push(queue.nowMs);
      const message = { topic: "reading", payload: String(atMs) };
      observer.sent(node, message);
      observer[atMs === 8e6 ? "lost" : "published"](node, message);
      if (atMs === 9.6e6 && node.index === 5) observer.printed(node, "door open", "app");
      observer.second(node, atMs);
      const errorMs = Math.sin(atMs * node.index) / 7;
      const errors = { errorMs, earliestMs: errorMs - 2.345, latestMs: errorMs + 2.345 };
      const state = { boots: 1, status: "synced", phaseErrorMs: atMs / 3e5 };
      recorder.onSample({ nodeIndex: node.index, atMs, ...state, ...errors });
    }
  }
  const small = await recorded({ duration: "5s", nodes: [{ id: "a" }] });
  const result = {
    ...small.result,
    nodes: nodes.map(({ id }) => ({ ...small.result.nodes[0], id })),
  };
  const data = Object.fromEntries(parts.map(([name, part]) => [name, part.finish(result)]));
  const path = write("day.html", "");
  writeReport(path, [{ ...small, result, recording: { ...recorder.finish(result), parts: data } }]);
  expect(Buffer.byteLength(JSON.stringify(data))).toBeLessThan(3e6);
  // Room is left for what these boards do not use: stamped events, locks, replicas and peers.
  expect(statSync(path).size + FILE_EVENT_BYTES_MAX + 1.7e6).toBeLessThan(10e6);

  const { lines, complete, totals } = data.console;
  const isNear = (atMs) => atMs > complete[0].fromMs + 0.01 && atMs < complete[0].toMs - 0.01;
  expect(isNear(failedAtMs - 5 * periodMs) && isNear(failedAtMs + periodMs)).toBe(true);
  expect(lines.filter(([atMs, , kind]) => kind === "print" && isNear(atMs))).toHaveLength(
    printedMs.filter(isNear).length,
  );
  expect(lines.length).toBeLessThan(totals.print);
  expect(lines.filter(([, , kind]) => kind === "lost")).toHaveLength(200);
  expect(lines.filter(([, , , text]) => text === "door open")).toHaveLength(1);

  expect(data.load.items).toHaveLength(200);
  expect(data.pins.traces.items).toHaveLength(200);
  const { node, timesMs, levels } = decode(data.pins.traces.items[0]);
  const [{ fromMs, toMs }] = data.pins.complete;
  const isExact = (atMs) => atMs > fromMs && atMs < toMs;
  const edgesMs = printedMs.filter((atMs, at) => at % 200 === 199 && isExact(atMs));
  expect(node).toBe(nodes[199].id);
  expect(edgesMs.length).toBeGreaterThan(100);
  expect(timesMs.filter(isExact)).toEqual(edgesMs.map((atMs) => expect.closeTo(atMs, 2)));
  expect(levels).toContain(null);
});
