import { expect, test } from "vitest";
import { playSource, SEEDS, testParity } from "../../../support/parity.js";
import { play } from "./player.js";

test("the scripts reach every kind of output", () => {
  const records = SEEDS.flatMap((seed) => playSource(play, seed));
  const seen = (key: string) => [...new Set(records.flatMap((each) => each[key] ?? []))].sort();
  expect(seen("granted")).toEqual(["bus", "pump"]);
  expect(seen("failed")).toEqual(["closed", "queue full", "timeout"]);
  expect(seen("warning")).toEqual(["mutex: malformed frame", "mutex: member lists differ"]);
});

testParity(play, "test/firmware/core/mutex/player.ts");
