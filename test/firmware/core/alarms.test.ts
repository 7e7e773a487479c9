/** Alarms across steps of every size and sign, judged in real time. */
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { reportConnected, reportDisconnected } from "../../../firmware/core/clock.js";
import { DAY_MS, gatewayClock, peerClock } from "./timed-port.js";

const share = fc.integer({ min: 0, max: 1000 }).map((count) => count / 1000);
const decades = (from: number, to: number) => share.map((at) => 10 ** (from + at * (to - from)));
const periodsMs = decades(1, 8).map(Math.round);
/** In periods, or else from 10 µs to a year. Each comes up to three periods after the last. */
const moves = fc.record({
  waitPeriods: fc.oneof(
    share,
    share.map((at) => 3 * at),
  ),
  size: fc.oneof(
    share.map((at) => ({ periods: 3 * at, ms: 0 })),
    decades(-2, 10.5).map((ms) => ({ periods: 0, ms })),
  ),
  sign: fc.constantFrom(-1, 1),
});

describe.each([
  ["a gateway's clock", gatewayClock],
  ["a peer's clock", peerClock],
])("on %s", (_name, start) => {
  function ticking(periodMs: number) {
    const rig = start();
    const ticks: { trueMs: number; scheduledMs: number; lateMs: number }[] = [];
    rig.clock.every(periodMs, (scheduledMs) => {
      ticks.push({ trueMs: rig.port.trueMs, scheduledMs, lateMs: rig.clock.now()! - scheduledMs });
    });
    rig.move(0);
    return { ...rig, ticks };
  }

  function play(periodMs: number, history) {
    const { port, move, ticks } = ticking(periodMs);
    for (const { waitPeriods, size, sign } of history) {
      port.wait(waitPeriods * periodMs);
      move(sign * (size.periods * periodMs + size.ms));
    }
    port.wait(4 * periodMs);
    return { ticks, endMs: port.trueMs };
  }

  test("ticks are half a period to two apart, and none is early", () => {
    const history = fc.array(moves, { maxLength: 20, size: "max" });
    const property = fc.property(periodsMs, history, (periodMs, steps) => {
      const { ticks, endMs } = play(periodMs, steps);
      const gapsMs = ticks.slice(1).map(({ trueMs }, at) => trueMs - ticks[at].trueMs);
      const silencesMs = [ticks[0].trueMs, ...gapsMs, endMs - ticks.at(-1)!.trueMs];
      expect(Math.min(...gapsMs)).toBeGreaterThan(periodMs / 2);
      expect(Math.max(...silencesMs)).toBeLessThan(2 * periodMs);
      expect(ticks.filter((tick) => tick.lateMs < 0 || tick.scheduledMs % periodMs)).toEqual([]);
    });
    fc.assert(property, { seed: 1, numRuns: 1500 });
  });

  test("one step makes no tick late by more than 15% of the period", () => {
    const property = fc.property(periodsMs, moves, (periodMs, step) => {
      const { ticks } = play(periodMs, [step]);
      expect(Math.max(...ticks.map(({ lateMs }) => lateMs))).toBeLessThan(0.15 * periodMs + 0.01);
    });
    fc.assert(property, { seed: 1, numRuns: 1500 });
  });

  test("a tick that is jumped over is skipped", () => {
    const { port, clock, move, ticks } = ticking(60_000);
    port.wait(130_000 - (clock.now()! % 60_000));
    const { scheduledMs } = ticks.at(-1)!;
    move(7_220_000);
    port.wait(50_000);
    expect(ticks.slice(2)).toMatchObject([{ scheduledMs: scheduledMs + 7_260_000 }]);
    expect(ticks[2].lateMs).toBeLessThan(0.01);
  });

  test("an alarm that is set as the clock steps starts from the new time", () => {
    const { port, clock, move } = ticking(1000);
    let count = 0;
    clock.on("step", () => clock.every(1000, () => count++));
    move(DAY_MS + 500);
    port.wait(3000);
    expect(count).toBe(3);
  });

  test("lateMsMax skips a call that a step, a stall or a past time makes too late", () => {
    const { port, clock, move } = ticking(1000);
    const calls: string[] = [];
    const cue = (name: string, inMs: number, options?: object) =>
      clock.at(clock.now()! + inMs, () => calls.push(name), options);
    for (const lateMsMax of [900, 1100]) cue(`past ${lateMsMax}`, -1000, { lateMsMax });
    port.wait(1);
    for (const lateMsMax of [2900, 3100, undefined]) cue(`step ${lateMsMax}`, 2000, { lateMsMax });
    move(5000);
    port.wait(1);
    for (const lateMsMax of [400, 600]) cue(`stall ${lateMsMax}`, 100, { lateMsMax });
    port.stall(600);
    cue("on time", 100, { lateMsMax: 1 });
    port.wait(DAY_MS / 1000);
    expect(calls).toEqual(["past 1100", "step 3100", "step undefined", "stall 600", "on time"]);
  });

  test.each([
    ["at", [1, String, { lateMs: 5 }], "lateMs"],
    ["at", [1, String, { lateMsMax: -1 }], "lateMsMax"],
    ["at", [1, String, { lateMsMax: NaN }], "lateMsMax"],
    ["at", [1, String, 500], "500"],
    ["every", [1, String, { lateMsMax: 5 }], "lateMsMax"],
    ["close", [{ sleep: 5 }], "sleep"],
  ])("%s%j is refused", (call, values, name) => {
    expect(() => start().clock[call](...values)).toThrow(`driftlock: bad option ${name}`);
  });
});

test("a peer's small jump over a tick does not lose it", () => {
  const { port, clock, move } = peerClock();
  const ticks: number[] = [];
  move(0);
  clock.every(1000, (scheduledMs) => ticks.push(scheduledMs));
  for (let count = 0; count < 3; count++) {
    port.wait(999);
    move(2);
  }
  port.wait(1);
  expect(ticks).toEqual([3000, 4000, 5000]);
});

test.each([
  [-8000, [1, 2, 3, 4]],
  [-25_000, [1, 2, 1, 2, 3]],
])("after a step of %i ms, the ticks are %j", (byMs, expected) => {
  const { port, clock, move } = gatewayClock();
  move(4000);
  const [startMs, ticks] = [clock.now()!, [] as number[]];
  clock.every(10_000, (scheduledMs) => ticks.push(Math.round((scheduledMs - startMs) / 10_000)));
  port.wait(22_000);
  move(byMs);
  port.wait(35_000);
  expect(ticks).toEqual(expected);
});

test("neither at nor whenPast is early or fires twice, however the clock moves", () => {
  const property = fc.property(decades(1, 7), fc.array(moves), (aheadMs, history) => {
    const { port, clock, move, truthAt } = gatewayClock(1.005);
    move(0);
    const dueMs = clock.now()! + aheadMs;
    const lateMs: number[] = [];
    clock.at(dueMs, () => lateMs.push(clock.now()! - dueMs));
    clock.whenPast(dueMs, () => lateMs.push(truthAt(port.trueMs) - dueMs));
    for (const { waitPeriods, size, sign } of history) {
      port.wait((waitPeriods * aheadMs) / 4);
      move(sign * (size.periods * aheadMs + size.ms));
    }
    move(dueMs + 60_000 - truthAt(port.trueMs));
    port.wait(60_000);
    expect(lateMs).toHaveLength(2);
    expect(Math.min(...lateMs)).toBeGreaterThan(0);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("alarms do not put off the request of a board that has lost touch", () => {
  const { port, state, clock, exchange } = gatewayClock(1, { intervalMs: 600_000 });
  clock.every(1000, () => {});
  exchange(9900);
  reportDisconnected(state, "closed");
  const before = port.requests;
  reportConnected(state);
  expect(port.requests).toBe(before + 1);
});
