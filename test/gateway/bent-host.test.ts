/** The real gateway and Node clients, on a host whose clocks only this process sees bent. */
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { CLOCK_MONOTONIC_RAW, readLinuxClockMs } from "../../firmware/client/node-raw-clock.js";
import { attach, join as joinGroup } from "../../firmware/client/node.js";
import { NodeTicks } from "../../firmware/client/node-stamps.js";
import { loadClockMemory, saveClockMemory } from "../../gateway/data-folder/era-store.js";
import { GroupService } from "../../gateway/groups/group-service.js";
import { acquire } from "../firmware/client/members.js";
import { startSite } from "../firmware/client/site.js";
import { NO_DAEMON, pretendKernel, TIMESYNCD } from "./host/kernel.js";
import { startMosquitto } from "./outside/rig.js";
import { eventually, startRig } from "./rig.js";
import { withoutThreads } from "./stand-ins.js";
import { reading, request } from "./wire-samples.js";

const MINUTE_MS = 60_000;
const trueMs = () => readLinuxClockMs(CLOCK_MONOTONIC_RAW);

let setKernel: ReturnType<typeof pretendKernel>;

beforeEach(() => {
  setKernel = pretendKernel(TIMESYNCD);
  withoutThreads();
});
afterEach(() => void vi.restoreAllMocks());

/** As a daemon does on Linux: the wall clock, the monotonic one and the timers all bend. */
function slew(byPpm: number) {
  const [straightMs, setTrueTimeout] = [performance.now.bind(performance), setTimeout];
  const startMs = straightMs();
  const wallLeadMs = Date.now() - startMs;
  const bentMs = () => startMs + (straightMs() - startMs) * (1 + byPpm / 1e6);
  vi.spyOn(performance, "now").mockImplementation(bentMs);
  vi.spyOn(Date, "now").mockImplementation(() => Math.floor(bentMs() + wallLeadMs));
  vi.spyOn(globalThis, "setTimeout").mockImplementation((fn, delayMs = 0, ...values) =>
    setTrueTimeout(fn, delayMs / (1 + byPpm / 1e6), ...values),
  );
}

function setWallClock(byMs: number) {
  const realNow = Date.now;
  Date.now = () => realNow() + byMs;
  return () => void (Date.now = realNow);
}

describe.runIf(process.platform === "linux")("under a slew", () => {
  test.each([500, 83_333, -83_333])("of %i ppm, time and bounds stay straight", async (byPpm) => {
    const site = await startSite();
    const { gateway } = site;
    const rating = { tolerancePpm: 20, stabilityPpm: 20 };
    const clock = await site.synced("a", { rating, intervalMs: 100 });
    const readLead = () => {
      const [beforeMs, timeMs, afterMs] = [trueMs(), gateway.nowMs(), trueMs()];
      return { leastMs: timeMs - afterMs, mostMs: timeMs - beforeMs };
    };
    const [era, first] = [gateway.era, readLead()];
    slew(byPpm);
    for (let turn = 0; turn < 20; turn++) {
      await sleep(50);
      expect([clock.status(), site.isRight(clock)]).toEqual(["synced", true]);
    }
    const last = readLead();
    expect(gateway.era).toBe(era);
    expect(Math.max(last.leastMs - first.mostMs, first.leastMs - last.mostMs)).toBeLessThan(0.05);
  });

  test.each([83_333, -83_333])("of %i ppm, a silent holder's lease is whole", async (byPpm) => {
    const site = await startSite();
    // Long enough for a twelfth of it to show between two sweeps.
    const options = { leaseMs: 4000, guardMs: 100 };
    const [a, b] = await Promise.all([site.synced("a"), site.synced("b")]);
    // With no replica, whose reports would be taken for renewals.
    const [holder, waiter] = [a, b].map((clock) => joinGroup(attach(clock), "line1", options));
    slew(byPpm);
    const grant = await acquire(holder, "pump");
    let isLost = false;
    grant.on("lost", () => (isLost = true));
    const next = acquire(waiter, "pump");
    // Its last renewal is the one that the witness hears last, and then its link is half open.
    const take = GroupService.prototype.take;
    let [heardMs, renewals] = [NaN, 0];
    vi.spyOn(GroupService.prototype, "take").mockImplementation(function (
      this: GroupService,
      id,
      text,
    ) {
      if (id === "a" && ++renewals > 2) return;
      if (id === "a") heardMs = trueMs();
      take.call(this, id, text);
    });
    await next;
    expect(trueMs() - heardMs).toBeGreaterThan(options.leaseMs - 5);
    expect([isLost, grant.held()]).toEqual([true, false]);
  });

  test("a stamp from performance.now() keeps its place on the raw clock", async () => {
    slew(83_333);
    const ticks = new NodeTicks();
    const [beforeMs, stampMs, afterMs] = [trueMs(), performance.now(), trueMs()];
    await sleep(300);
    ticks.nowMs();
    expect(ticks.atStamp(stampMs)).toBeGreaterThan(beforeMs - 1);
    expect(ticks.atStamp(stampMs)).toBeLessThan(afterMs + 1);
  });

  test("a stamp from just before a slew begins has true bounds", async () => {
    const site = await startSite();
    const clock = await site.synced("a");
    await sleep(400);
    const { gateway } = site;
    const [beforeMs, stampMs, afterMs] = [gateway.nowMs(), performance.now(), gateway.nowMs()];
    slew(83_333);
    await sleep(400);
    const { earliest, latest } = clock.bounds(stampMs)!;
    expect([earliest <= afterMs, latest >= beforeMs]).toEqual([true, true]);
    expect(latest - earliest).toBeLessThan(1000);
  });
});

describe("after a restart on a stale date", () => {
  /** It ends as a reboot does, with the wall clock 50 minutes back. */
  async function serveAndStop(start = startRig) {
    const { gateway, dataDir } = await start();
    const last = { dataDir, era: gateway.era, servedMs: gateway.nowMs() };
    await gateway.close();
    await saveClockMemory(dataDir, { ...loadClockMemory(dataDir)!, rawRun: "an earlier boot" });
    onTestFinished(setWallClock(-50 * MINUTE_MS));
    setKernel(NO_DAEMON);
    return last;
  }
  const tenMinutesOn = ({ era, servedMs }: { era: number; servedMs: number }) =>
    request({ status: "holdover", atSend: reading(era, servedMs + 10 * MINUTE_MS, 30) });

  test("time goes on, a board advances it, and a time server wins", async () => {
    const last = await serveAndStop();
    const { gateway, get, login } = await startRig({ dataDir: last.dataDir });
    const status = async () => (await get("/api/status")).json();
    expect(gateway.nowMs()).toBeGreaterThan(last.servedMs);
    expect(gateway.nowMs()).toBeLessThan(last.servedMs + MINUTE_MS);
    expect(await status()).toMatchObject({ dateConfirmed: false });

    const { sentUs } = await (await login("lamp")).ask(tenMinutesOn(last));
    expect(sentUs / 1000 - last.servedMs).toBeCloseTo(10 * MINUTE_MS, -4);

    setKernel(TIMESYNCD);
    await eventually(async () => expect(await status()).toMatchObject({ dateConfirmed: true }));
    expect(gateway.nowMs()).toBeCloseTo(Date.now(), -3);
  });

  test.skipIf(!existsSync("/usr/sbin/mosquitto"))("so it does on an outside broker", async () => {
    const site = await startMosquitto();
    const last = await serveAndStop(() => site.startGateway());
    const { gateway } = await site.startGateway();
    const { client, inbox } = await site.login("lamp");
    await client.subscribeAsync("driftlock/time/lamp");
    await eventually(() => {
      client.publish("driftlock/sync/lamp", tenMinutesOn(last));
      expect(inbox).not.toEqual([]);
    });
    const [, era, receivedUs] = inbox[0].split(",").map(Number);
    expect(era).toBe(gateway.era);
    expect(receivedUs / 1000 - last.servedMs).toBeCloseTo(10 * MINUTE_MS, -4);
  });

  test.each<[string, (path: string) => void]>([
    ["no record of the time, as 0.0.0 leaves,", (path) => rmSync(path)],
    ["a damaged record", (path) => writeFileSync(path, "\0\0")],
  ])("a folder with %s starts from the wall clock", async (_, spoil) => {
    const last = await serveAndStop();
    spoil(join(last.dataDir, "clock.json"));
    const { gateway } = await startRig({ dataDir: last.dataDir });
    expect(gateway.era).toBeGreaterThan(last.era);
    expect(gateway.nowMs()).toBeCloseTo(Date.now(), -3);
  });

  test("a stored rate is this machine's alone", async () => {
    const { dataDir } = await serveAndStop();
    const path = join(dataDir, "clock.json");
    const stored = { ...JSON.parse(readFileSync(path, "utf8")), hostRatePpm: 50 };
    const rates = [stored.host, "another"].map((host) => {
      writeFileSync(path, JSON.stringify({ ...stored, host }));
      return loadClockMemory(dataDir)?.hostRatePpm;
    });
    expect(rates).toEqual([50, 0]);
  });
});
