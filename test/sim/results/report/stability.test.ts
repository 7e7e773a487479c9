import fc from "fast-check";
import { expect, test } from "vitest";
import { Stability } from "../../../../sim/results/report/stability.js";

function measure(errorsMs: (number | undefined)[]) {
  const stability = new Stability();
  for (const errorMs of errorsMs) stability.add(errorMs);
  return stability.finish();
}

/** The phase of the test set in NIST SP 1065, continued for as long as asked. */
function nistPhaseMs(frequencies: number): number[] {
  const phaseMs = [0];
  for (let n = 1234567890; phaseMs.length <= frequencies; n = (16807 * n) % 2147483647) {
    phaseMs.push(phaseMs.at(-1) + (1000 * n) / 2147483647);
  }
  return phaseMs;
}

function bruteMtie(stretch: number[], tauS: number): number {
  let largest = 0;
  for (let start = 0; start < stretch.length; start++) {
    const window = stretch.slice(start, start + tauS + 1);
    largest = Math.max(largest, Math.max(...window) - Math.min(...window));
  }
  return largest;
}

const rms = (values: number[]) =>
  Math.sqrt(values.reduce((sum, value) => sum + value ** 2, 0) / values.length);
const secondDifferences = (x: number[], m: number) =>
  x.slice(2 * m).map((last, index) => last - 2 * x[index + m] + x[index]);

test.each([
  [1, "2.922319e-1", "1.687202e-1"],
  [10, "9.159953e-2", "3.563623e-1"],
  [100, "3.241343e-2", "1.253382e+0"],
])("matches NIST's reference values at τ = %i s", (tauS, allan, timeDeviationS) => {
  const point = measure(nistPhaseMs(1000)).find((each) => each.tauS === tauS);
  expect(point.allan.toExponential(6)).toBe(allan);
  expect((point.timeDeviationMs / 1000).toExponential(6)).toBe(timeDeviationS);
});

test.each([200, 500, 1000, 2000])("is within 1%% of full overlap at τ = %i s", (tauS) => {
  const phaseMs = nistPhaseMs(60_000);
  const differences = secondDifferences(phaseMs, tauS);
  const sums = [0];
  for (const difference of differences) sums.push(sums.at(-1) + difference);
  const windows = sums.slice(tauS).map((sum, index) => sum - sums[index]);
  const point = measure(phaseMs).find((each) => each.tauS === tauS);
  const allan = rms(differences) / Math.SQRT2 / (tauS * 1000);
  expect(Math.abs(point.allan / allan - 1)).toBeLessThan(0.01);
  const timeDeviationMs = rms(windows) / Math.sqrt(6) / tauS;
  expect(Math.abs(point.timeDeviationMs / timeDeviationMs - 1)).toBeLessThan(0.01);
});

test("MTIE equals brute force over unbroken stretches, and is bracketed by it past 100 s", () => {
  const steps = fc.array(fc.integer({ min: -9, max: 9 }), {
    minLength: 2,
    maxLength: 1100,
    size: "max",
  });
  const property = fc.property(fc.array(steps, { minLength: 1, maxLength: 3 }), (walks) => {
    let sum = 0;
    const stretches = walks.map((walk) => walk.map((step) => (sum += step)));
    const brute = (tauS: number) => Math.max(...stretches.map((each) => bruteMtie(each, tauS)));
    const points = measure(stretches.flatMap((stretch) => [...stretch, undefined]));
    expect(points.length).toBeGreaterThan(0);
    for (const { tauS, mtieMs } of points) {
      expect(mtieMs).toBeLessThanOrEqual(brute(tauS));
      expect(mtieMs).toBeGreaterThanOrEqual(brute(tauS <= 100 ? tauS : tauS * 0.95));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
});

test.each([200, 1000, 5000])("a one-second spike keeps its weight at τ = %i s", (tauS) => {
  const errorsMs = Array.from({ length: 30_000 }, (_, second) => (second === 14_321 ? 20 : 0));
  const allan = rms(secondDifferences(errorsMs, tauS)) / Math.SQRT2 / (tauS * 1000);
  expect(measure(errorsMs).find((each) => each.tauS === tauS).allan / allan).toBeCloseTo(1, 6);
});

test("a swing in the last unfinished block still counts at long τ", () => {
  const errorsMs = Array.from({ length: 2345 }, () => 0);
  errorsMs[1000] = -3;
  errorsMs[2344] = 4;
  expect(measure(errorsMs).slice(-2)).toMatchObject([
    { tauS: 1000, mtieMs: 4 },
    { tauS: 2000, mtieMs: 7 },
  ]);
});

test("no window spans a gap, and no τ outruns the longest stretch", () => {
  const level = (errorMs: number) => Array.from({ length: 250 }, () => errorMs);
  const points = measure([...level(0), undefined, ...level(500)]);
  expect(points.slice(-3)).toEqual([
    { tauS: 50, allan: 0, timeDeviationMs: 0, mtieMs: 0 },
    { tauS: 100, allan: 0, timeDeviationMs: null, mtieMs: 0 },
    { tauS: 200, allan: null, timeDeviationMs: null, mtieMs: 0 },
  ]);
  expect(measure([1, undefined, 2])).toEqual([]);
});

test("two stretches pool their windows", () => {
  const stretches = [nistPhaseMs(300), nistPhaseMs(90).map((phaseMs) => 3 * phaseMs)];
  const point = measure([...stretches[0], undefined, ...stretches[1]])[3];
  const differences = stretches.flatMap((stretch) => secondDifferences(stretch, 10));
  expect(point.allan).toBeCloseTo(rms(differences) / Math.SQRT2 / 10_000, 12);
});

test("a resonator's offset does not drown a microsecond of noise", () => {
  const noiseMs = nistPhaseMs(50_000).map((phaseMs, second) => (phaseMs - 500 * second) / 1e6);
  const plain = measure(noiseMs);
  measure(noiseMs.map((valueMs, second) => valueMs + 2e8 + 6.728 * second))
    .slice(0, 13)
    .forEach((point, index) => {
      expect(point.allan / plain[index].allan).toBeCloseTo(1, 3);
      expect(point.timeDeviationMs / plain[index].timeDeviationMs).toBeCloseTo(1, 3);
    });
});
