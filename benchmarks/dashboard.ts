/** What the dashboard costs the gateway and the browser at 10,000 boards. It needs Linux. */
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { get, type IncomingMessage } from "node:http";
import { loadavg } from "node:os";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";
import { issueCredentials } from "../gateway/data-folder/credentials.js";
import { FLAGS, findChromium } from "../test/support/browser.js";
import { untilSynced } from "./load/phases.js";
import { type Fleet, startFleet } from "./load/processes.js";
import { printColumns } from "./rig/report.js";
import { type Rig, withRig } from "./rig/rig.js";
import { Site } from "./rig/site.js";
import { median, quantile } from "./rig/statistics.js";

const BOARD_COUNT = 10_000;
/** New boards ask more often for a while. */
const SETTLE_MS = 20_000;
/** The cases take turns, so that other work on the host hits them alike. */
const ROUNDS = 4;
const TURN_MS = 4000;
const REOPEN_MS = 1000;
const CLOCK_TICK_MS = 10;

async function request(site: Site, path: string): Promise<IncomingMessage> {
  const [response] = await once(get(new URL(path, site.url)), "response");
  return response.on("error", () => {});
}

/** Reads a feed's whole snapshot, then its updates for `forMs`. */
async function readFeed(site: Site, forMs: number): Promise<Record<string, number>> {
  const feed = await request(site, "api/feed");
  let snapshotBytes = 0;
  for await (const line of createInterface(feed)) {
    snapshotBytes += line.length + 1;
    if (line.endsWith('"hasMore":false}')) break;
  }
  let updateBytes = 0;
  feed.on("data", (chunk: Buffer) => (updateBytes += chunk.length)).resume();
  await sleep(forMs);
  feed.destroy();
  return { "snapshot, MB": snapshotBytes / 1e6, "updates, kB/s": updateBytes / forMs };
}

async function repeat(action: () => Promise<unknown>): Promise<void> {
  const endMs = performance.now() + TURN_MS;
  while (performance.now() < endMs) await Promise.all([action(), sleep(REOPEN_MS)]);
}

function gatewayCpuMs({ pid }: Site): number {
  const [userTicks, systemTicks] = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13);
  return (Number(userTicks) + Number(systemTicks)) * CLOCK_TICK_MS;
}

async function measureGateway(site: Site, fleet: Fleet): Promise<Record<string, object>> {
  const cases = Object.entries({
    "no page": () => sleep(TURN_MS),
    "a feed open": () => readFeed(site, TURN_MS),
    "a new feed each second": () => repeat(() => readFeed(site, 0)),
    "/api/nodes each second": () =>
      repeat(async () => once((await request(site, "api/nodes")).resume(), "end")),
  }).map(([name, run]) => ({ name, run, tripsMs: [] as number[], cpuMs: 0, elapsedMs: 0 }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const each of cases) {
      await fleet.takeNews();
      const [startMs, startCpuMs] = [performance.now(), gatewayCpuMs(site)];
      await each.run();
      each.cpuMs += gatewayCpuMs(site) - startCpuMs;
      each.elapsedMs += performance.now() - startMs;
      each.tripsMs.push(...(await fleet.takeNews()).roundTripsMs);
    }
  }
  return Object.fromEntries(
    cases.map(({ name, tripsMs, cpuMs, elapsedMs }) => [
      name,
      {
        "gateway's CPU, %": (100 * cpuMs) / elapsedMs,
        "time reply p50, ms": median(tripsMs),
        "time reply p99, ms": quantile(tripsMs, 0.99),
      },
    ]),
  );
}

async function measureBrowser(rig: Rig, site: Site): Promise<object> {
  const browser = await chromium.launch({ executablePath: findChromium(), args: FLAGS });
  rig.defer(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
  const openedMs = performance.now();
  await page.goto(site.url);
  await page.getByText(`1–12 of ${BOARD_COUNT.toLocaleString("en-US")}`).waitFor();
  const openMs = performance.now() - openedMs;

  // The thread's own clock leaves out the time that other work on the host takes from it.
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  async function busyMs(): Promise<number> {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * Number(metrics.find(({ name }) => name === "TaskDuration")?.value);
  }
  const figures: Record<string, number> = { "open, ms": openMs };
  for (const view of ["sort=id", "sort=bound", "sort=error&filter=7", "board=board-7"]) {
    await page.evaluate(`location.hash = "${view}"`);
    await sleep(REOPEN_MS);
    const [startMs, startBusyMs] = [performance.now(), await busyMs()];
    await sleep(TURN_MS);
    const usedMs = (await busyMs()) - startBusyMs;
    figures[`#${view}, CPU ms a second`] = (usedMs * 1000) / (performance.now() - startMs);
  }
  await session.send("HeapProfiler.collectGarbage");
  const { usedSize } = await session.send("Runtime.getHeapUsage");
  return { ...figures, "heap, MB": usedSize / 1e6 };
}

await withRig(async (rig) => {
  const site = new Site(rig);
  const logins = Array.from({ length: BOARD_COUNT }, (_, at) =>
    issueCredentials(site.dataDir, `board-${at}`),
  );
  await site.startGateway();
  const fleet = await startFleet(rig, { port: site.port, logins });
  await untilSynced(fleet, BOARD_COUNT);
  await sleep(SETTLE_MS);
  printColumns(await measureGateway(site, fleet));
  printColumns({ feed: await readFeed(site, 2 * TURN_MS), page: await measureBrowser(rig, site) });
  console.log(`The host's load average was ${loadavg()[0]}.`);
});
