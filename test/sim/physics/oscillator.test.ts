import fc from "fast-check";
import { expect, test } from "vitest";
import { DURATION_MS_MAX } from "../../../input/duration.js";
import { BOARD_PROFILES } from "../../../toolchain/boards/profiles.js";
import { Oscillator } from "../../../sim/physics/oscillator.js";
import { OSCILLATOR_PRESETS as PRESETS } from "../../../sim/physics/oscillator-presets.js";
import { Random } from "../../../sim/physics/random.js";
import { type RateModel, worstCase } from "../../../sim/physics/rate.js";
import type { Trace } from "../../../sim/physics/trace.js";
import { resolveScenario } from "../../../sim/scenario/resolve.js";

const HOUR_MS = 3_600_000;
const make = (rate: RateModel | Trace, resolutionMs = 0.001, seed = 1) =>
  new Oscillator({ rate, resolutionMs }, Random.fromSeed(seed));
const ratesOf = (oscillator: Oscillator, seconds: number) =>
  Array.from({ length: seconds }, (_, second) => oscillator.ratePpmAt(second * 1000));
const rms = (values: number[]) => Math.hypot(...values) / Math.sqrt(values.length);

test("100 ppm gains 360 ms in an hour, and the counter shows whole ticks", () => {
  const oscillator = make({ ...PRESETS.ideal, offsetPpm: 100 }, 16);
  expect(oscillator.rawMsAt(HOUR_MS)).toBeCloseTo(HOUR_MS + 360, 6);
  expect(oscillator.readMsAt(HOUR_MS)).toBe(HOUR_MS + 352);
});

test("a tuning fork that swings 30 °C either side of 25 loses up to 30.6 ppm", () => {
  const temperature = { meanC: 25, swingC: 30, periodMs: HOUR_MS };
  const rates = ratesOf(
    make({ ...PRESETS.ideal, curve: PRESETS["tuning-fork"].curve, temperature }),
    3600,
  );
  expect(Math.min(...rates)).toBeCloseTo(-30.6, 3);
  expect(Math.max(...rates)).toBeCloseTo(0, 3);
});

test("aging and both kinds of noise have the sizes asked for", () => {
  const aging = make({ ...PRESETS.ideal, agingPpmPerYear: 365.25 });
  expect(aging.ratePpmAt(24 * HOUR_MS)).toBeCloseTo(1, 9);
  expect(rms(ratesOf(make({ ...PRESETS.ideal, whiteNoisePpm: 2 }), 10_000))).toBeCloseTo(2, 1);
  const walk = ratesOf(make({ ...PRESETS.ideal, randomWalkPpm: 2, randomWalkPpmMax: 1e4 }), 10_000);
  expect(rms(walk.slice(1).map((rate, at) => rate - walk[at]))).toBeCloseTo(2, 1);
});

test("an added rate bends raw time without a jump", () => {
  const oscillator = make(PRESETS.ideal);
  oscillator.addRate(1000, 10_000);
  oscillator.addRate(-1000, 20_000);
  const timesMs = [10_000, 15_000, 30_000];
  expect(timesMs.map((ms) => oscillator.rawMsAt(ms))).toEqual([10_000, 15_005, 30_010]);
  expect(timesMs.map((ms) => oscillator.ratePpmAt(ms))).toEqual([1000, 1000, 0]);
});

test("a trace's row holds until the next, and the last for good", () => {
  const trace = { kind: "trace", timeMs: [0, 1000, 5000], ratePpm: [1000, -500, 2000] };
  const oscillator = make(trace as unknown as Trace);
  expect([999, 1000, 4999, 9000].map((ms) => oscillator.ratePpmAt(ms))).toEqual([
    1000, -500, -500, 2000,
  ]);
  expect(oscillator.rawMsAt(6000)).toBeCloseTo(6001, 9);
  expect(oscillator.trueMsAtRaw(6001, 0)).toBeCloseTo(6000, 2);
});

const anyTimeMs = fc.double({ min: 0, max: 600_000, noNaN: true });

test("no order of reads and deadlines changes an answer", () => {
  const property = fc.property(fc.array(fc.tuple(anyTimeMs, anyTimeMs)), (queries) => {
    const used = make(PRESETS.rc);
    for (const [nowMs, deadlineMs] of queries) {
      expect(used.trueMsAtRaw(deadlineMs, nowMs)).toBe(
        make(PRESETS.rc).trueMsAtRaw(deadlineMs, nowMs),
      );
      expect(used.rawMsAt(nowMs)).toBe(make(PRESETS.rc).rawMsAt(nowMs));
    }
  });
  fc.assert(property, { seed: 1 });
});

test("a deadline falls on the first tick that reaches it", () => {
  const resolutions = fc.constantFrom(0.001, 1000 / 32_768, 10);
  const addedPpm = fc.integer({ min: -400_000, max: 400_000 });
  const property = fc.property(anyTimeMs, anyTimeMs, resolutions, addedPpm, (...drawn) => {
    const [nowMs, waitMs, resolutionMs, byPpm] = drawn;
    const oscillator = make(PRESETS.rc, resolutionMs);
    oscillator.addRate(byPpm, nowMs);
    const deadlineMs = oscillator.readMsAt(nowMs) + waitMs + 0.001;
    const dueMs = oscillator.trueMsAtRaw(deadlineMs, nowMs);
    expect(oscillator.readMsAt(dueMs)).toBeGreaterThanOrEqual(deadlineMs);
    expect(oscillator.rawMsAt(dueMs)).toBeLessThan(deadlineMs + 1.01 * resolutionMs);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test.each(Object.entries(PRESETS))("%s stays inside its worst case", (_, model) => {
  const { tolerancePpm, stabilityPpm } = worstCase(model, 6 * HOUR_MS);
  for (let seed = 0; seed < 10; seed++) {
    const rates = ratesOf(make(model, 0.001, seed), 6 * 3600);
    const [lowPpm, highPpm] = [Math.min(...rates), Math.max(...rates)];
    expect(Math.max(-lowPpm, highPpm)).toBeLessThanOrEqual(tolerancePpm);
    expect(highPpm - lowPpm).toBeLessThanOrEqual(stabilityPpm);
  }
});

test.each(BOARD_PROFILES)("$name meets its rating by default, in any run", async (profile) => {
  const { nodes } = await resolveScenario({
    duration: "1s",
    nodes: [{ id: "a", board: profile.name }],
  });
  const worst = worstCase(nodes[0].oscillator.rate as RateModel, DURATION_MS_MAX);
  expect(worst.tolerancePpm).toBeLessThan(profile.rating.tolerancePpm);
  expect(worst.stabilityPpm).toBeLessThan(profile.rating.stabilityPpm);
});
