import { expect, test } from "vitest";
import { Histogram } from "../../../../sim/results/figures/histogram.js";
import { CONNECT, run, steady } from "../../run.js";

const pulses = (fromMs: number) => ({
  oscillator: steady(),
  code: `setTimeout(setInterval, ${fromMs}, function () { digitalPulse(D4, 1, 100); }, 1000);`,
});

async function judged(expected: object, nodes: object[], rest = {}) {
  const result = await run({ duration: "2min", nodes: [...nodes], expect: expected, ...rest });
  expect(result.ok).toBe(result.expectations[0].ok);
  return result.expectations[0];
}

test.each([
  ["errorP99", "20ms", "1us"],
  ["errorMax", "20ms", "1us"],
  ["boundMax", "50ms", "1ms"],
  ["syncWithin", "2s", "10ms"],
])("%s passes at %s and fails at %s", async (name, loose, tight) => {
  expect(await judged({ [name]: loose }, [{ count: 2 }])).toMatchObject({ name, ok: true });
  expect(await judged({ [name]: tight }, [{ count: 2 }])).toMatchObject({ name, ok: false });
});

test.each([
  { errorP99: "1s" },
  { syncWithin: "1h" },
  { pinSkew: { pin: "D4", max: "1s" } },
  { pinExclusive: "D4" },
])("%o fails with no samples", async (expected) => {
  expect(await judged(expected, [{ code: "0" }])).toMatchObject({ ok: false, actual: null });
});

test("syncedFraction is that of the worst board, after the warmup", async () => {
  const faults = [{ at: "90s", kind: "outage", node: "a2", for: "1min" }];
  const result = await judged({ syncedFraction: 0.9 }, [{ count: 2 }], { faults, warmup: "1min" });
  expect(result).toMatchObject({ ok: false, actual: expect.closeTo(0.5, 1) });
  expect(result.message).toContain("on a2");
});

test("pinSkew matches edges, though one board starts late and another dies", async () => {
  const faults = [{ at: "60050ms", kind: "crash", node: "c" }];
  const nodes = [pulses(10), pulses(5013), pulses(11)];
  const result = await judged({ pinSkew: { pin: "D4", max: "1ms" } }, nodes, { faults });
  expect(result).toMatchObject({ ok: false, actual: expect.closeTo(3, 2) });
});

test("pinSkew compares single edges", async () => {
  const nodes = [1000, 1007].map((ms) => ({ code: `setTimeout(digitalWrite, ${ms}, D4, 1)` }));
  const result = await judged({ pinSkew: { pin: "D4", max: "8ms" } }, nodes);
  expect(result).toMatchObject({ ok: true, actual: expect.closeTo(7, 0) });
});

test("pinExclusive fails only on an overlap", async () => {
  expect((await judged({ pinExclusive: "D4" }, [pulses(10), pulses(111)])).ok).toBe(true);
  expect((await judged({ pinExclusive: "D4" }, [pulses(10), pulses(109)])).ok).toBe(false);
});

test("published counts what reached the broker: not losses, and not duplicates", async () => {
  const code = `${CONNECT} [10, 20, 30].forEach(function (s) {
    setTimeout(clock.publish, s * 1000, "t/" + clock.id, "x"); });`;
  const published = { topic: "t/+", min: 3 };
  const { expectations } = await run({
    duration: "1min",
    nodes: [{ code, count: 2, expect: { published } }],
    faults: [
      { at: "5s", kind: "duplicate", node: "a1", for: "40s" },
      { at: "25s", kind: "half-open", node: "a2", for: "10s" },
    ],
    expect: { published },
  });
  expect(expectations.map(({ node, actual, ok }) => [node, actual, ok])).toEqual([
    [undefined, 5, true],
    ["a1", 3, true],
    ["a2", 2, false],
  ]);
});

test("a percentile is never low, and within 0.5%", () => {
  const histogram = new Histogram();
  for (let value = 0; value < 1000; value++) histogram.add(value);
  expect(histogram.quantile(0.99)).toBeGreaterThanOrEqual(989);
  expect(histogram.quantile(0.99)).toBeLessThan(989 * 1.0051);
  expect([histogram.quantile(1), new Histogram().quantile(0.5)]).toEqual([999, null]);
});
