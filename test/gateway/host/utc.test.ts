import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { kernelTime } from "../../../gateway/host/kernel-time.js";
import { synchronisationOf } from "../../../gateway/host/synchronisation.js";
import { UtcReporter } from "../../../gateway/host/utc.js";
import { runInProcess } from "../../cli/command.js";
import { BLOCKS } from "../../docs/manual.js";
import { eventually, startRig } from "../rig.js";
import { withoutThreads } from "../stand-ins.js";
import {
  CHRONY,
  kernel,
  NANO,
  NO_DAEMON,
  PLL,
  pretendKernel,
  TIMESYNCD,
  UNSYNC,
} from "./kernel.js";

beforeEach(withoutThreads);

test.skipIf(process.platform !== "linux")("this machine's kernel can be read", () => {
  const { status, maxErrorUs } = kernelTime.read()!;
  expect(status >>> 16).toBe(0);
  expect(maxErrorUs).toBeGreaterThanOrEqual(0);
  expect(maxErrorUs).toBeLessThanOrEqual(16e6);
});

test.each([
  ["a kernel that cannot be read", undefined, null, null],
  ["no daemon", NO_DAEMON, false, null],
  ["chrony with rtcsync", CHRONY, true, 12],
  ["chrony without rtcsync", kernel(UNSYNC, 11_500, 310), true, 12],
  ["chrony with 3 s yet to slew", kernel(0, 3_011_500, 3e6), true, 3012],
  ["chrony on a pulse per second", kernel(0, 2, 0), true, 0.502],
  ["chrony, cut off for nine hours", kernel(UNSYNC, 16e6, 310), false, null],
  ["ntpd", kernel(PLL | NANO, 31_250, 900), true, 31.75],
  ["an old ntpd that has just started", kernel(PLL, 1016, 16), false, null],
  ["systemd-timesyncd", TIMESYNCD, true, null],
  ["systemd-timesyncd after a step", kernel(NANO, 0, 0), true, null],
  ["a daemon that only zeroes the maximum error", kernel(0, 500, 16e6), true, null],
])("under %s", (_name, state, synchronised, errorMs) => {
  expect(synchronisationOf(state)).toEqual({ synchronised, errorMs });
});

/** A gateway's clock that is 40 ms ahead of a wall clock that stands still. */
function standingClock() {
  const wall = vi.spyOn(Date, "now").mockReturnValue(1000);
  onTestFinished(() => wall.mockRestore());
  const clock = {
    era: 1,
    timeMs: 1040.5,
    nowMs: () => clock.timeMs,
    stamp: () => ({ era: clock.era, timeMs: clock.timeMs, monotonicMs: 0 }),
  };
  return { clock, reporter: new UtcReporter(clock) };
}

test("the offset is positive when the gateway is ahead, and its error covers the wall clock's tick", () => {
  pretendKernel(CHRONY);
  const { clock, reporter } = standingClock();
  expect(reporter.read()).toEqual({ nowMs: 1040.5, era: 1, utc: { offsetMs: 40, errorMs: 12.5 } });
  clock.stamp = () => undefined;
  expect(reporter.read().utc).toBeNull();
});

test("after a suspend there is no offset until the daemon has measured again", () => {
  const setKernel = pretendKernel(CHRONY);
  const { clock, reporter } = standingClock();
  reporter.read();
  clock.era = 2;
  expect(reporter.read().utc).toBeNull();
  setKernel(kernel(0, 20_000, 310));
  expect(reporter.read().utc).toBeNull();
  setKernel(CHRONY);
  expect(reporter.read().utc?.errorMs).toBe(12.5);
});

test("the step of a daemon's first answer gives an offset at once", () => {
  const setKernel = pretendKernel(NO_DAEMON);
  const { clock, reporter } = standingClock();
  expect(reporter.read().utc).toBeNull();
  clock.era = 2;
  setKernel(CHRONY);
  expect(reporter.read().utc?.errorMs).toBe(12.5);
});

test("the manual's recipe turns a stamp into an interval of UTC", () => {
  pretendKernel(CHRONY);
  const report = standingClock().reporter.read();
  const { text } = BLOCKS.find((block) => block.text.startsWith("function toUtc"))!;
  const toUtc = new Function(`return ${text}`)();
  const stamp = { era: 1, earliest: report.nowMs + 1990, latest: report.nowMs + 2000 };
  expect(toUtc(stamp, report)).toEqual({ earliest: 2990.5 - 13.5, latest: 3000.5 + 13.5 });
  expect(toUtc({ ...stamp, era: 2 }, report)).toBeUndefined();
});

test("a report is published every five seconds, and as an era begins", () => {
  const { clock, reporter } = standingClock();
  const published = [];
  for (const [era, timeMs] of [
    [1, 9000],
    [1, 13_999],
    [1, 14_000],
    [2, 100],
    [2, 200],
  ]) {
    Object.assign(clock, { era, timeMs });
    reporter.publishIfDue("p", (_topic, payload) => published.push(JSON.parse(payload).nowMs));
  }
  expect(published).toEqual([9000, 14_000, 100]);
});

test("the API and `status` give the offset, or say that there is none", async () => {
  const setKernel = pretendKernel(CHRONY);
  const { gateway, json, dataDir } = await startRig();
  const status = async () =>
    (await runInProcess(["status", "--http", `${gateway.httpPort}`, "--data", dataDir], dataDir))
      .stdout;
  const [fromMs, { nowMs, utc }, untilMs] = [Date.now(), await json("/api/status"), Date.now() + 1];
  expect(utc.errorMs).toBeGreaterThanOrEqual(12.5);
  expect(nowMs - utc.offsetMs).toBeGreaterThanOrEqual(fromMs);
  expect(nowMs - utc.offsetMs).toBeLessThanOrEqual(untilMs);
  expect(await status()).toMatch(/^Offset from UTC: [\d.]+ ms (ahead|behind), ±[\d.]+ ms$/m);

  setKernel(TIMESYNCD);
  expect(await json("/api/status")).toMatchObject({ hostSynchronised: true, utc: null });
  expect(await status()).toContain("Offset from UTC: unknown");
});

test("any login reads the topic, none writes it, and nothing is retained", async () => {
  pretendKernel(CHRONY);
  const { gateway, login } = await startRig();
  const { client, closed } = await login("lamp");
  const heard = [];
  client.on("message", (_topic, text, { retain }) =>
    heard.push({ retain, ...JSON.parse(`${text}`) }),
  );
  await client.subscribeAsync("driftlock/utc");
  await eventually(() => expect(heard).not.toEqual([]));
  expect(heard[0]).toEqual({
    retain: false,
    format: 1,
    era: gateway.era,
    nowMs: expect.any(Number),
    utc: { offsetMs: expect.any(Number), errorMs: expect.any(Number) },
  });
  client.publish("driftlock/utc", "{}");
  await closed;
});
