import { Socket } from "node:net";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { lastingPort } from "../../../benchmarks/rig/lasting-port.js";
import type { ClockLink } from "../../../firmware/core/clock.js";
import { connect } from "../../../firmware/client/node.js";
import { hostRawClock } from "../../../firmware/client/node-raw-clock.js";
import { RawClock } from "../../../firmware/client/raw-clock.js";
import { eventually, scratchFolder } from "../../support/scratch.js";
import { withoutThreads } from "../../gateway/stand-ins.js";
import { closed, next, startSite } from "./site.js";

beforeEach(withoutThreads);

const HOUR_MS = 3_600_000;

beforeEach(() => onTestFinished(() => void vi.restoreAllMocks()));

test("several clocks in one process sync, keep the gateway's time, and close apart", async () => {
  const site = await startSite();
  const noDelay = vi.spyOn(Socket.prototype, "setNoDelay");
  const [a, b] = [site.start("a"), site.start("b")];
  expect([a.status(), a.now(), a.bounds()]).toEqual(["unsynced", undefined, undefined]);
  await Promise.all([next(a, "sync"), next(b, "sync")]);
  expect([site.isRight(a), site.isRight(b)]).toEqual([true, true]);
  const outgoing = (noDelay.mock.contexts as Socket[]).filter(
    (socket) => socket.remotePort === site.gateway.mqttPort,
  );
  expect(outgoing).toHaveLength(2);

  await closed(a);
  expect(a.publish("t", "late")).toBe(false);
  const stampMs = performance.now();
  const dueMs = site.gateway.nowMs() + 30;
  await new Promise<void>((done) => b.whenPast(dueMs, done));
  expect(site.gateway.nowMs()).toBeGreaterThan(dueMs);
  expect(b.bounds(stampMs)!.earliest).toBeLessThan(dueMs);
  expect(b.now()! - b.now(stampMs)!).toBeGreaterThan(20);
});

test("bad topics and a throwing handler leave the connection up", async () => {
  const site = await startSite();
  const errors: unknown[] = [];
  const clock = await site.synced("a", { onError: (error) => errors.push(error) });
  clock.on("disconnect", (cause) => errors.push(cause));
  const heard: string[] = [];
  clock.subscribe("t/+", () => {
    throw "from the app";
  });
  clock.subscribe("t/#", (text, topic) => heard.push(`${topic} ${text}`));
  expect(() => clock.subscribe("t/#/x", () => {})).toThrow("bad filter t/#/x");
  for (const topic of ["", "t/+", "t/\0"]) expect(clock.publish(topic, "x")).toBe(false);
  expect(clock.publish("t/big", "é".repeat(140_000))).toBe(false);
  await eventually(() => {
    clock.publish("t/1", "20 °C");
    expect(heard[0]).toBe("t/1 20 °C");
  });
  expect(new Set(errors)).toEqual(new Set(["from the app"]));
});

test("after the gateway restarts, the clock takes its new era and keeps its subscriptions", async () => {
  const port = await lastingPort();
  const site = await startSite({ port });
  const clock = await site.synced("a");
  const heard: string[] = [];
  clock.subscribe("t", (text) => heard.push(text));
  await site.gateway.close();
  await eventually(() => expect(clock.status()).toBe("holdover"));
  const [again] = await Promise.all([
    startSite({ dataDir: site.dataDir, port }),
    next(clock, "sync"),
  ]);
  expect(again.isRight(clock)).toBe(true);
  clock.publish("t", "back");
  await eventually(() => expect(heard).toEqual(["back"]));
});

test("a refused login is reported", async () => {
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  (await startSite()).start("a", { password: "wrong" });
  await eventually(() => expect(warn.mock.calls[0][0]).toMatch(/^driftlock: a: .*refused/));
});

test("after a suspend there are no bounds until the clock has recovered", async () => {
  const site = await startSite();
  const clock = await site.synced("a", { intervalMs: 100 });
  const beforeRawMs = (clock as ClockLink).readRawMs();
  // Only this reading sees the hour, so the gateway in this process keeps its era.
  const wall = vi.spyOn(Date, "now").mockReturnValue(Date.now() + HOUR_MS);
  expect([clock.bounds(), clock.status()]).toEqual([undefined, "fault"]);
  wall.mockRestore();
  expect((clock as ClockLink).readRawMs() - beforeRawMs).toBeGreaterThan(HOUR_MS - 1000);
  // Both ends hurry through the probation, in steps too short to be taken for another suspend.
  let skippedMs = 0;
  const readRaw = hostRawClock.nowMs;
  vi.spyOn(hostRawClock, "nowMs").mockImplementation(() => readRaw() + skippedMs);
  for (const source of [performance, Date]) {
    const read = source.now.bind(source);
    vi.spyOn(source, "now").mockImplementation(() => read() + skippedMs);
  }
  await eventually(() => {
    skippedMs += 250;
    expect(clock.status()).toBe("synced");
  });
  expect(site.isRight(clock)).toBe(true);
});

test("a stamp from before a suspend has no bounds, though the clock had not connected yet", async () => {
  const site = await startSite();
  const clock = site.start("a");
  const stampMs = performance.now();
  const wall = vi.spyOn(Date, "now").mockReturnValue(Date.now() + HOUR_MS);
  clock.now();
  wall.mockRestore();
  await next(clock, "sync");
  expect([clock.bounds(stampMs), site.isRight(clock)]).toEqual([undefined, true]);
});

test("at skips a call that is later than its limit, and refuses an unknown option", async () => {
  const clock = await (await startSite()).synced("a");
  const [pastMs, skipped] = [clock.now()! - HOUR_MS, vi.fn()];
  expect(() => clock.at(pastMs, skipped, { lateMs: 1 } as never)).toThrow("bad option lateMs");
  clock.at(pastMs, skipped, { lateMsMax: 1000 });
  await new Promise<void>((done) => clock.at(pastMs, done, { lateMsMax: 2 * HOUR_MS }));
  expect(skipped).not.toHaveBeenCalled();
});

test.each([
  ["an ordinary second", 1000, 1001, 0, 1000],
  ["a wall clock set back", 1000, -HOUR_MS, 0, 1000],
  ["a suspend that stops the monotonic clock", 1000, 1200, 1, 1200],
  ["a suspend that both clocks count", 6000, 6000, 1, 6000],
])("the raw clock after %s", (_, monotonicMs, wallMs, suspends, rawMs) => {
  const monotonic = vi.spyOn(performance, "now").mockReturnValue(0);
  const wall = vi.spyOn(Date, "now").mockReturnValue(0);
  const onSuspend = vi.fn();
  const clock = new RawClock(
    { nowMs: () => performance.now(), atStamp: (ms) => ms },
    5000,
    onSuspend,
  );
  monotonic.mockReturnValue(monotonicMs);
  wall.mockReturnValue(wallMs);
  expect([clock.read(), clock.read()]).toEqual([rawMs, rawMs]);
  expect(onSuspend).toHaveBeenCalledTimes(suspends);
});

test.each([
  [{ id: undefined }, "id must be text"],
  [{ id: "a/b" }, "id must be 1 to 32"],
  [{ id: "constructor" }, "not constructor"],
  [{ broker: "127.0.0.1:1883" }, "broker must start with mqtt://HOST"],
  [{ prefix: "x".repeat(65) }, "prefix must be up to 64"],
  [{ intervalMs: 0 }, "intervalMs must be positive"],
  [{ rating: { tolerancePpm: 100 } }, "rating.stabilityPpm must be a number"],
  [{ pasword: "x" }, "settings have no key pasword"],
])("the settings %j are refused by name", (wrong, message) => {
  const settings = { id: "a", broker: "mqtt://127.0.0.1:1", dataDir: scratchFolder(), ...wrong };
  expect(() => connect(settings as never)).toThrow(message);
});
