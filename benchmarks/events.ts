/** Stored events: their size on the disk, searches, what it costs time replies, and the diagram on top of it. */
import { once } from "node:events";
import { get } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { MqttClient } from "mqtt";
import type { GatewayStatus } from "../gateway/http/feed-types.js";
import { type Happening, type HistoryOptions, makeHistory } from "./events/history.js";
import { measureFullStore } from "./events/full-store.js";
import { measurePage } from "./events/page.js";
import { printColumns } from "./rig/report.js";
import { type Rig, withRig } from "./rig/rig.js";
import { Site } from "./rig/site.js";
import { quantile } from "./rig/statistics.js";

/** As many as a page or a ShiViz file takes. */
const EVENTS_MAX = 100_000;

/** The 99th percentile of time requests' round trips while `work` goes on. */
async function roundTripP99Ms(probe: MqttClient, work: Promise<unknown>): Promise<number> {
  let isDone = false;
  const finished = work.finally(() => (isDone = true));
  const tripsMs: number[] = [];
  while (!isDone) {
    const sentMs = performance.now();
    probe.publish("driftlock/sync/probe", "1,1,1,unsynced,0,0,0,0,0,0,0,0,0,0,0,0");
    await new Promise((resolve) => probe.once("message", resolve));
    tripsMs.push(performance.now() - sentMs);
    await sleep(2);
  }
  await finished;
  return quantile(tripsMs, 0.99);
}

async function download(url: string): Promise<void> {
  const [response] = await once(get(url), "response");
  if (response.statusCode !== 200) throw new Error(`${url} gave ${response.statusCode}`);
  await once(response.resume(), "end");
}

async function measure(rig: Rig, history: HistoryOptions): Promise<object> {
  const site = new Site(rig);
  await site.startGateway();
  const clients = new Map<string, MqttClient>();
  for (const node of history.nodes) clients.set(node, await site.login(node));
  const happenings = makeHistory({ ...history, count: Infinity });
  // Waiting for each keeps the order of arrival close to the order of the events.
  async function reportEvent(): Promise<void> {
    const { stamp, payload }: Happening = happenings.next().value;
    await clients
      .get(stamp.node)
      ?.publishAsync(`driftlock/event/${stamp.node}`, payload, { qos: 1 });
  }
  for (let count = 0; count < history.count; count++) await reportEvent();
  while ((await site.ask<GatewayStatus>("api/status")).eventCount < history.count) await sleep(50);

  const probe = await site.login("probe");
  const idleMs = await roundTripP99Ms(probe, sleep(2000));
  async function search(): Promise<void> {
    for (const untilMs = performance.now() + 2000; performance.now() < untilMs; ) {
      await download(`${site.url}api/events?label=e1&sort=time`);
    }
  }
  const searchingMs = await roundTripP99Ms(probe, search());
  const startedMs = performance.now();
  const exportingMs = await roundTripP99Ms(probe, download(`${site.url}api/events.shiviz`));
  return {
    "ShiViz export, ms": performance.now() - startedMs,
    "time reply p99, idle, ms": idleMs,
    "time reply p99, searching, ms": searchingMs,
    "time reply p99, exporting, ms": exportingMs,
    ...(await measurePage(rig, site.url, history.count, reportEvent)),
  };
}

const columns: Record<string, object> = {};
for (const [count, nodeCount] of [
  [1000, 8],
  [EVENTS_MAX, 8],
  [EVENTS_MAX, 64],
]) {
  const nodes = Array.from({ length: nodeCount }, (_, at) => `board-${at}`);
  columns[`${count} events, ${nodeCount} boards`] = await withRig((rig) =>
    measure(rig, { nodes, count }),
  );
}
printColumns(columns);
printColumns({ "a full store, 8 boards": measureFullStore() });
