import { expect, test } from "vitest";
import { Random } from "../../../sim/physics/random.js";

const take = (random: Random, count = 5) => Array.from({ length: count }, () => random.next());

test("a fork depends on its seed and name, and not on earlier draws or forks", () => {
  const used = Random.fromSeed(1);
  take(used);
  take(used.fork("lamp2"));
  const draws = take(Random.fromSeed(1).fork("lamp1"));
  expect(take(used.fork("lamp1"))).toEqual(draws);
  expect(take(Random.fromSeed(2).fork("lamp1"))).not.toEqual(draws);
  expect(take(Random.fromSeed(1).fork("lamp2"))).not.toEqual(draws);
});

test("draws are even in pairs, within a stream and between neighbouring streams", () => {
  const root = Random.fromSeed(1);
  const pairings = [
    () => [root.next(), root.next()],
    (at: number) => [root.fork(`lamp${2 * at}`).next(), root.fork(`lamp${2 * at + 1}`).next()],
    (at: number) => [Random.fromSeed(2 * at).next(), Random.fromSeed(2 * at + 1).next()],
  ];
  for (const pairAt of pairings) {
    const cells = new Array(100).fill(0);
    for (let at = 0; at < 50_000; at++) {
      const [x, y] = pairAt(at);
      cells[Math.floor(x * 10) * 10 + Math.floor(y * 10)]++;
    }
    const chiSquared = cells.reduce((sum, count) => sum + (count - 500) ** 2 / 500, 0);
    expect(chiSquared).toBeLessThan(149); // The 99.9th percentile, for 99 degrees of freedom.
  }
});
