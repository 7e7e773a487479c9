import { expect, test } from "vitest";
import { GroupProgress } from "../../../../sim/checks/group/progress.js";

const CALM = { sinceMs: 0, butForCrashesSinceMs: 0 };

test("a request that is evicted has 60 s from when its lock was last held, and no more", () => {
  let queue = [{ id: "a" }];
  const ledger = {
    leaseMsMax: 10_000,
    queueOf: () => queue,
    locks: { named: () => ({ heldAtMs: 50_000 }) },
  };
  const progress = new GroupProgress(ledger, "a");
  progress.waits.add({ kind: "request", name: "pump", sinceMs: 0 });
  expect(progress.check(55_000, CALM)).toBeUndefined();
  queue = [];
  expect(progress.check(110_000, CALM)).toBeUndefined();
  expect(progress.check(111_000, CALM)).toMatch("still waits after 60 s");
});
