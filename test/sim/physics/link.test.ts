import { expect, test } from "vitest";
import { createLink, type Direction, type LinkSpec } from "../../../sim/physics/link.js";
import { LINK_PRESETS as PRESETS } from "../../../sim/physics/link-presets.js";
import { Random } from "../../../sim/physics/random.js";
import type { Trace } from "../../../sim/physics/trace.js";

const make = (delay: LinkSpec["delay"], seed = 1) =>
  createLink({ delay, splitChance: 0, nagleStallMs: 0 }, Random.fromSeed(seed));

// The 10th, 50th, 90th and 99th percentiles of the reference traces, three of each pooled.
test.each<[keyof typeof PRESETS, Direction, number[]]>([
  ["quiet", "up", [1.8, 2.8, 5.4, 23]],
  ["soft-floor", "down", [1.6, 2.2, 4.3, 34]],
  ["congested", "up", [2.1, 5.8, 76, 190]],
  ["congested", "down", [2, 4.2, 32, 135]],
  ["power-save", "up", [1.6, 2.7, 5.4, 23]],
  ["power-save", "down", [4.7, 49, 95, 105]],
  ["weak-signal", "up", [2.2, 6.3, 29, 513]],
  ["roaming", "down", [1.9, 4.8, 9.7, 26]],
])("%s, %s, is within 30%% of its reference traces", (preset, direction, expectedMs) => {
  const delaysMs = new Float64Array(144_000);
  for (let seed = 0; seed < 10; seed++) {
    const link = make(PRESETS[preset], seed);
    for (let at = 0; at < 14_400; at++) {
      delaysMs[seed * 14_400 + at] = link.delayMs(direction, at * 1000);
    }
  }
  delaysMs.sort();
  const ratios = [0.1, 0.5, 0.9, 0.99].map(
    (share, at) => delaysMs[share * delaysMs.length] / expectedMs[at],
  );
  expect(ratios.filter((ratio) => !(Math.abs(ratio - 1) < 0.3))).toEqual([]);
});

test("asymmetry lengthens one direction", () => {
  const both = (asymmetryMs: number) => {
    const link = make({ ...PRESETS.ideal, asymmetryMs });
    return [link.delayMs("up", 0), link.delayMs("down", 0)];
  };
  expect([both(4), both(-4)]).toEqual([
    [5, 1],
    [1, 5],
  ]);
});

test("traffic does not move the spells", () => {
  const model = { ...PRESETS.ideal, roaming: { ...PRESETS.roaming.roaming, stayMs: 60_000 } };
  const [busy, idle] = [make(model), make(model)];
  const seen = new Set<number>();
  for (let ms = 0; ms < 1e6; ms += 1000) {
    const delayMs = busy.delayMs("up", ms);
    seen.add(delayMs);
    if (ms % 50_000 === 0) expect(idle.delayMs("down", ms)).toBe(delayMs);
  }
  expect(seen.size).toBeGreaterThan(5);
});

test("a segment takes the delay of the trace row in force when it is sent", () => {
  const trace = { kind: "trace", timeMs: [0, 1000, 3000], upMs: [1, 2, 3], downMs: [4, 5, 6] };
  const link = make(trace as unknown as Trace);
  expect([0, 999.9, 1000, 2999, 3000].map((ms) => link.delayMs("up", ms))).toEqual([1, 1, 2, 2, 3]);
  expect(link.delayMs("down", 1500)).toBe(5);
});
