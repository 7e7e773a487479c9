/** Each phase gives its figures, and adds each target that it misses to `problems`. */
import { setTimeout as sleep } from "node:timers/promises";
import { issueCredentials } from "../../gateway/data-folder/credentials.js";
import type { GatewayStatus } from "../../gateway/http/feed-types.js";
import type { NodeRow } from "../../gateway/services/fleet/node-row.js";
import type { Site } from "../rig/site.js";
import { median, quantile } from "../rig/statistics.js";
import { flood, stall } from "./nuisances.js";
import { type Fleet, residentMB, watchStolenTime } from "./processes.js";

export interface Run {
  site: Site;
  fleet: Fleet;
  boardCount: number;
  problems: string[];
}

type Columns = Record<string, object>;

const P99_RATIO_MAX = 2;
const RESYNC_S_MAX = 120;
/** The run is given up after this. It is no target. */
const PATIENCE_S = 300;
const GROWTH_MAX = 0.05;
/** Calm and abuse take turns so many times, so that other work on the host hits both alike. */
const ROUNDS = 4;

function summarise(tripsMs: number[]): Record<string, number> {
  return {
    replies: tripsMs.length,
    "p50, ms": median(tripsMs),
    "p90, ms": quantile(tripsMs, 0.9),
    "p99, ms": quantile(tripsMs, 0.99),
    "worst, ms": quantile(tripsMs, 1),
  };
}

/** The round trips since the last news. Every board must have kept its connection and its sync. */
async function takeTrips(run: Run, fleet: Fleet, name: string): Promise<number[]> {
  const { roundTripsMs, losses, synced } = await fleet.takeNews();
  if (losses > 0) run.problems.push(`${name}: ${losses} replies or connections were lost`);
  if (synced < run.boardCount) run.problems.push(`${name}: only ${synced} boards are synced`);
  return roundTripsMs;
}

function compareP99(run: Run, name: string, tripsMs: number[], baselineMs: number[]): number {
  const ratio = quantile(tripsMs, 0.99) / quantile(baselineMs, 0.99);
  if (!(ratio <= P99_RATIO_MAX)) {
    run.problems.push(`${name}: p99 is ${ratio.toFixed(2)} times its baseline`);
  }
  return ratio;
}

export async function untilSynced(fleet: Fleet, boardCount: number): Promise<void> {
  const endMs = performance.now() + PATIENCE_S * 1000;
  for (;;) {
    const { synced } = await fleet.takeNews();
    if (synced === boardCount) return;
    if (performance.now() > endMs) {
      throw new Error(`Only ${synced} of ${boardCount} boards synced in ${PATIENCE_S} s`);
    }
    await sleep(500);
  }
}

export async function compareWithEcho(run: Run, echoFleet: Fleet, forS: number): Promise<Columns> {
  await Promise.all([run.fleet.takeNews(), echoFleet.takeNews()]);
  const readStolenPercent = watchStolenTime();
  await sleep(forS * 1000);
  const [gatewayMs, echoMs] = await Promise.all([
    takeTrips(run, run.fleet, "steady"),
    takeTrips(run, echoFleet, "echo"),
  ]);
  const ratio = compareP99(run, "steady", gatewayMs, echoMs);
  const verdict = { "p99 ratio": ratio, "CPU stolen, %": readStolenPercent() };
  return { echo: summarise(echoMs), gateway: { ...summarise(gatewayMs), ...verdict } };
}

export async function abuse(run: Run, forS: number): Promise<Columns> {
  const { site, fleet } = run;
  const [stalled, flooder] = ["stalled", "flooder"].map((id) => issueCredentials(site.dataDir, id));
  const roundMs = (forS * 1000) / ROUNDS;
  const [calm, abused]: number[][][] = [[], []];
  await fleet.takeNews();
  const readStolenPercent = watchStolenTime();
  for (let round = 0; round < ROUNDS; round++) {
    await sleep(roundMs);
    calm.push(await takeTrips(run, fleet, "calm"));
    const loginCounts = await Promise.all([
      stall(site.port, stalled, roundMs),
      flood(site.port, flooder, roundMs),
    ]);
    if (loginCounts.includes(0)) run.problems.push("abuse: a bad client never logged in");
    abused.push(await takeTrips(run, fleet, "abuse"));
  }
  const ratio = compareP99(run, "abuse", abused.flat(), calm.flat());
  return {
    calm: summarise(calm.flat()),
    abuse: {
      ...summarise(abused.flat()),
      "p99 ratio": ratio,
      "CPU stolen, %": readStolenPercent(),
    },
  };
}

/** The seconds from `kill -9` until the new gateway's own rows show every board synced in its era. */
export async function restart(run: Run, onStarted: () => Promise<void>): Promise<number> {
  const { site, boardCount } = run;
  const killedMs = performance.now();
  const elapsedS = (): number => (performance.now() - killedMs) / 1000;
  await site.killGateway();
  await site.startGateway();
  await onStarted();
  await untilSynced(run.fleet, boardCount);
  const { era } = await site.ask<GatewayStatus>("api/status");
  const isBack = (row: NodeRow): boolean => row.condition === "synced" && row.era === era;
  while (elapsedS() <= RESYNC_S_MAX) {
    if ((await site.ask<NodeRow[]>("api/nodes")).filter(isBack).length === boardCount) break;
    await sleep(1000);
  }
  if (elapsedS() > RESYNC_S_MAX) run.problems.push(`restart: it took over ${RESYNC_S_MAX} s`);
  return elapsedS();
}

/** The first quarter is left for the heap to settle. The last is compared with the second. */
export async function soak(run: Run, forS: number): Promise<Record<string, number>> {
  const quartersMB: number[] = [];
  await run.fleet.takeNews();
  for (let quarter = 0; quarter < 4; quarter++) {
    const samplesMB: number[] = [];
    for (let second = 0; second < forS / 4; second++) {
      await sleep(1000);
      samplesMB.push(residentMB(run.site.pid, "VmRSS"));
    }
    await takeTrips(run, run.fleet, "soak");
    quartersMB.push(median(samplesMB));
  }
  const growth = quartersMB[3] / quartersMB[1] - 1;
  if (!(growth <= GROWTH_MAX)) run.problems.push(`soak: memory grew ${(growth * 100).toFixed(1)}%`);
  return Object.fromEntries(quartersMB.map((mb, at) => [`memory in quarter ${at + 1}, MB`, mb]));
}
