import fc from "fast-check";
import { expect, test } from "vitest";
import { chooseSeeds } from "../../../sim/campaign/seeds.js";
import { minimise } from "../../../sim/campaign/shrink.js";

const items = Array.from({ length: 20 }, (_, index) => index + 1);
const SEEDED = { seed: 1, numRuns: 300 };

test("shrinking finds exactly the items that a failure needs", () => {
  const finds = fc.property(fc.subarray(items), (needed) => {
    expect(minimise(items, (kept) => needed.every((each) => kept.includes(each)))).toEqual(needed);
  });
  fc.assert(finds, SEEDED);
});

test("one item that is cause enough beats a pair that is met first", () => {
  const fails = (kept: number[]) => kept.includes(17) || (kept.includes(1) && kept.includes(2));
  expect(minimise(items, fails)).toEqual([17]);
});

test("shards share out every run once, and evenly", () => {
  const upTo = (max: number) => fc.integer({ min: 1, max });
  const shares = fc.property(upTo(4), upTo(12), upTo(9), (scenarios, count, total) => {
    const shards = Array.from({ length: total }, (_, at) =>
      Array.from({ length: scenarios }, (_, scenario) => {
        const seeds = chooseSeeds(
          scenario * count,
          count,
          { index: at + 1, total },
          scenario * count,
        );
        return Array.from({ length: seeds.count }, (_, nth) => seeds.first + nth * seeds.step);
      }).flat(),
    );
    const all = Array.from({ length: scenarios * count }, (_, run) => run);
    expect(shards).toEqual(shards.map((_, at) => all.filter((run) => run % total === at)));
  });
  fc.assert(shares, SEEDED);
});
