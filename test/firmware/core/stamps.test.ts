/** Bounds for stamps of any age. */
import fc from "fast-check";
import { expect, test } from "vitest";
import { reportBrokenClock, reportLostTime } from "../../../firmware/core/clock.js";
import { DAY_MS, gatewayClock } from "./timed-port.js";

function learn({ port, exchange }: ReturnType<typeof gatewayClock>) {
  for (let count = 0; count < 20; count++) {
    port.stall(16_000);
    exchange(2);
  }
}

test("a stamp of any age has true bounds, from before the first sync or an earlier era too", () => {
  const ppm = fc.integer({ min: -9800, max: 9800 });
  const agesMs = fc.integer({ min: 0, max: 1050 }).map((at) => 10 ** (at / 100));
  const wander = fc.constantFrom(-199, 0, 199);
  const property = fc.property(
    ppm,
    wander,
    agesMs,
    fc.boolean(),
    (basePpm, movedPpm, ageMs, was) => {
      const rig = gatewayClock(1 + basePpm / 1e6);
      const { port, clock } = rig;
      if (was) learn(rig);
      const [stamp, trueMs] = [port.nowRawMs, port.trueMs];
      port.stall(ageMs);
      port.speed += movedPpm / 1e6;
      rig.move(-7_200_000);
      learn(rig);
      const { earliest, latest, era } = clock.bounds(stamp)!;
      expect(era).toBe(2);
      expect(earliest).toBeLessThanOrEqual(Math.min(rig.truthAt(trueMs), clock.now(stamp)!));
      expect(latest).toBeGreaterThanOrEqual(Math.max(rig.truthAt(trueMs), clock.now(stamp)!));
      const spanMs = port.nowRawMs - stamp;
      expect(latest - earliest).toBeLessThan(spanMs * (spanMs > DAY_MS ? 0.0201 : 0.0005) + 5);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("past the horizon, a stamp's bounds rest on the tolerance alone", () => {
  const rig = gatewayClock(0.991);
  rig.port.stall(3 * DAY_MS);
  rig.port.speed = 1.009;
  learn(rig);
  const { earliest, latest } = rig.clock.bounds(0)!;
  expect(earliest).toBeLessThan(rig.truthAt(0));
  expect(latest).toBeGreaterThan(rig.truthAt(0));
});

test("a stamp from an outage of days has bounds once the board is in touch again", () => {
  const rig = gatewayClock();
  learn(rig);
  rig.port.stall(2 * DAY_MS);
  const stamp = rig.port.nowRawMs;
  expect(rig.clock.bounds(stamp)).toBeUndefined();
  rig.port.stall(2 * DAY_MS);
  learn(rig);
  expect(rig.clock.bounds(stamp)).toBeDefined();
});

test.each([
  ["a fault", reportBrokenClock],
  ["a setTime", reportLostTime],
])("a stamp from before %s has none, and one from just after it has", (_name, report) => {
  const rig = gatewayClock();
  learn(rig);
  const stamp = rig.port.nowRawMs;
  report(rig.state, 10);
  rig.port.stall(2 * DAY_MS);
  learn(rig);
  expect(rig.clock.bounds(stamp - 1)).toBeUndefined();
  expect(rig.clock.bounds(stamp + 1)).toBeDefined();
});
