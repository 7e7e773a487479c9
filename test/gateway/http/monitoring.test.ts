import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { issueCredentials } from "../../../gateway/data-folder/credentials.js";
import type { Bench } from "../../../toolchain/bench/types.js";
import { watchStatus } from "../../../toolchain/flash/status-watch.js";
import { parse } from "yaml";
import { lastingPort } from "../../../benchmarks/rig/lasting-port.js";
import { createMetrics, METERED_BOARDS_MAX } from "../../../gateway/http/metrics.js";
import { EventInbox } from "../../../gateway/site/event-inbox.js";
import { Fleet } from "../../../gateway/services/fleet/fleet.js";
import { TimeService } from "../../../gateway/services/time-service.js";
import { runInProcess } from "../../cli/command.js";
import { eventually, scratchFolder, startRig } from "../rig.js";
import { reading, request } from "../wire-samples.js";

test("the alert rules name only metrics, labels and label values that exist", async () => {
  const text = await (await startRig()).metrics();
  const rules: { expr: string }[] = parse(readFileSync("deploy/alerts.yaml", "utf8")).groups[0]
    .rules;
  const selectors = rules.flatMap(({ expr }) => [
    ...expr.matchAll(/(driftlock_\w+)(?:\{(.*?)\})?/g),
  ]);
  // All but the rule on Prometheus's own `up`.
  expect(selectors).toHaveLength(rules.length - 1);
  for (const [, name, matchers = ""] of selectors) {
    expect(text).toContain(`# TYPE ${name} `);
    for (const [, label, value] of matchers.matchAll(/(\w+)!?=("[^"]*")/g)) {
      expect(text).toContain(`${name}{${label}=${value}}`);
    }
  }
});

test("10,000 boards give a bounded scrape that counts all and names those in trouble", async () => {
  const site = { time: new TimeService(), fleet: new Fleet(), eventInbox: new EventInbox() };
  const stamp = { era: 1, timeMs: 5000, monotonicMs: 5000 };
  const hear = (id: string, status: string, boundMs: number) => {
    const payload = request({ status, atSend: reading(1, 5000, boundMs) });
    site.fleet.recordExchange(id, site.time.answer(payload, stamp, () => stamp)!);
  };
  for (let index = 0; index < 9997; index++) hear(`b${index}`, "synced", index / 1000);
  for (const id of ["007", "1e3", "toString"]) hear(id, "holdover", 1);
  const status = () => ({ era: 1, hostSynchronised: null, groupTroubles: [] }) as never;
  const text = await createMetrics(status, site, {}, { witness: undefined }, () => []).metrics();

  expect(new Set(text.match(/\{id=".*"\}/g)).size).toBe(METERED_BOARDS_MAX);
  for (const id of ["007", "1e3", "toString"]) {
    expect(text).toContain(`driftlock_node_online{id="${id}"} 1\n`);
  }
  expect(text).toContain('driftlock_nodes{state="synced"} 9997\n');
  expect(text).toContain(`driftlock_unmetered_nodes ${10_000 - METERED_BOARDS_MAX}\n`);
  expect(Number(/^driftlock_worst_bound_seconds (.*)/m.exec(text)![1])).toBeCloseTo(0.019992, 9);
  // No request reported an exchange, so no board's drift since then is known.
  expect(text).toContain("driftlock_unbounded_nodes 10000\n");
  expect(text).not.toContain("driftlock_node_error_bound_seconds{");
});

test("status exits 0 while all is well, and 1 with a board in trouble or no gateway", async () => {
  const { gateway, dataDir, login } = await startRig();
  const status = (port: number, ...words: string[]) =>
    runInProcess(["status", "--http", String(port), "--data", dataDir, ...words], dataDir);
  const atSend = reading(gateway.era, Math.floor(gateway.nowMs()), 3);
  await (await login("lamp")).ask(request({ atSend }));
  const well = await status(gateway.httpPort);
  expect(well.code).toBe(0);
  expect(well.stdout).toMatch(/1 of 1 boards synced[^]*\nlamp +synced +6\.00 ms when heard /);

  await (await login("pump")).ask(request({ status: "fault" }));
  const unwell = await status(gateway.httpPort, "--json");
  const absent = await status(await lastingPort(), "--json");
  expect([unwell.code, absent.code]).toEqual([1, 1]);
  expect(JSON.parse(unwell.stdout)).toMatchObject({
    ok: false,
    problems: ["Boards in trouble: 1 of 2"],
    nodes: [{ id: "pump" }, { id: "lamp" }],
  });
  expect(JSON.parse(absent.stdout).problems).toEqual([expect.stringContaining("ECONNREFUSED")]);
});

test("status names a reboot, and exits 1 for a boot loop until flash restarts the board", async () => {
  const { gateway, dataDir, login } = await startRig();
  const status = () => runInProcess(["status", "--http", String(gateway.httpPort)], dataDir);
  const lamp = await login("lamp");
  for (const boot of [1, 2]) await lamp.ask(request({ boot }));
  expect(await status()).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("A board rebooted: lamp."),
  });
  for (const boot of [3, 4]) await lamp.ask(request({ boot }));
  expect(await status()).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("rebooted 3 times"),
  });

  const bench = { broker: `mqtt://127.0.0.1:${gateway.mqttPort}`, prefix: "driftlock" } as Bench;
  const watch = await watchStatus(bench, "lamp", issueCredentials(dataDir, "lamp"), false);
  watch.announceRestart();
  await eventually(async () => expect((await status()).code).toBe(0));
  watch.close();
  await lamp.ask(request({ boot: 5 }));
  expect((await status()).stdout).not.toContain("reboot");
});

test("/healthz fails while another gateway has the group log", async () => {
  const dataDir = scratchFolder();
  const [first, second] = [await startRig({ dataDir }), await startRig({ dataDir })];
  expect(await (await first.get("/healthz")).json()).toEqual({ ok: true, problems: [] });
  const response = await second.get("/healthz");
  expect(response.status).toBe(503);
  expect((await response.json()).problems).toEqual([
    "Messages cannot be kept: the broker's file is in-use",
    "The group log is in-use",
  ]);
  const { stdout } = await runInProcess(
    ["status", "--http", `${second.gateway.httpPort}`],
    dataDir,
  );
  expect(stdout).toContain("No history is being kept: its file is in-use");
});
