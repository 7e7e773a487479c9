import { expect, test } from "vitest";
import { playSource, SEEDS, testParity } from "../../../support/parity.js";
import { play } from "./player.js";

test("the scripts reach every kind of output", () => {
  const records = SEEDS.flatMap((seed) => playSource(play, seed));
  const reasons = [...new Set(records.flatMap((each) => each.reason ?? []))].sort();
  expect(reasons.join()).toBe("busy,closed,interrupted,left,no state,timeout,too large");
  expect(records.some((each) => each.sends > 0 && each.receipts > 0)).toBe(true);
  expect(records.some((each) => each.to)).toBe(true);
});

testParity(play, "test/firmware/core/snapshot/player.ts");
