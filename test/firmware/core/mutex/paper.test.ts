/** Lamport, "Time, Clocks, and the Ordering of Events in a Distributed System": the five rules. */
import { expect, test } from "vitest";
import { ACKNOWLEDGE, RELEASE, REQUEST } from "../../../../firmware/core/mutex/wire.js";
import { wait } from "../../../support/stage.js";
import { Circle, costOfEntries } from "./circle.js";

test("rule 1: a request is stamped, sent to every other member, and queued", () => {
  const circle = new Circle();
  circle.orders["2"].raise(40);
  circle.lock("2");
  expect(circle.stage.packets).toHaveLength(2);
  expect(circle.pass("2", "1")).toEqual([[REQUEST, 41, "bus"]]);
  expect(circle.pass("2", "3")).toEqual([[REQUEST, 41, "bus"]]);
  circle.lock("2");
  circle.run();
  expect(circle.holding.map(({ token }) => token)).toEqual([41 * 16 + 1]);
});

test("rule 2: a request is queued by its receiver, and acknowledged with a later stamp", () => {
  const circle = new Circle();
  circle.orders["1"].raise(40);
  circle.lock("1");
  circle.pass("1", "2");
  expect(circle.pass("2", "1")).toEqual([[ACKNOWLEDGE, 42, 41]]);
  circle.lock("2");
  circle.run();
  expect(circle.holders).toEqual(["1"]);
});

test("rule 3: a release leaves the holder's queue, and is stamped and sent to every other", () => {
  const circle = new Circle();
  circle.lock("1");
  circle.lock("1");
  circle.run();
  const stamp = circle.orders["1"].raise(0) + 1;
  circle.holding[0].release();
  expect(circle.pass("1", "2")).toEqual([[RELEASE, stamp, 2]]);
  expect(circle.pass("1", "3")).toEqual([[RELEASE, stamp, 2]]);
  wait(circle.stage, 0);
  expect(circle.grants.map((grant) => grant.held())).toEqual([false, true]);
});

test("rule 4: a release takes that request, and no other, out of its receiver's queue", () => {
  const circle = new Circle();
  circle.lock("1");
  const cancel = circle.lock("1");
  circle.run();
  circle.lock("2");
  cancel();
  circle.run();
  expect(circle.holders).toEqual(["1"]);
  circle.holding[0].release();
  expect(circle.holders).toEqual([]);
  circle.pass("1", "2");
  expect(circle.holders).toEqual(["2"]);
});

test("rule 5: the first request waits for a later stamp from everyone, in any kind of message", () => {
  const circle = new Circle();
  circle.lock("1");
  circle.pass("1", "2");
  circle.pass("2", "1");
  circle.lock("3");
  expect(circle.pass("3", "1")).toEqual([[REQUEST, 2, "bus"]]);
  expect(circle.holders).toEqual([]);
  circle.lock("3", {}, "pump");
  expect(circle.pass("3", "1")).toEqual([[REQUEST, 3, "pump"]]);
  expect(circle.holders).toEqual(["1"]);
});

test("1 and 3 both request at stamp 2: 1 goes first, and 3 enters only after its release", () => {
  const circle = new Circle();
  circle.lock("3");
  circle.lock("1");
  expect([...circle.pass("3", "2"), ...circle.pass("1", "2")]).toEqual([
    [REQUEST, 2, "bus"],
    [REQUEST, 2, "bus"],
  ]);
  circle.run(60_000);
  expect(circle.holders).toEqual(["1"]);
  circle.holding[0].release();
  circle.pass("1", "2");
  expect(circle.holders).toEqual([]);
  circle.pass("1", "3");
  expect(circle.holders).toEqual(["3"]);
});

test("an entry among 2 to 16 costs 3(N-1) messages, and at most 2(N-1) bare receipts", () => {
  const rows: string[] = [];
  for (let count = 2; count <= 16; count++) {
    const [alone, contended] = [costOfEntries(count, false), costOfEntries(count, true)];
    for (const cost of [alone, contended]) {
      expect(cost).toMatchObject({ entries: count, messages: 3 * (count - 1), timersLeft: 0 });
      expect(cost.receipts).toBeLessThanOrEqual(2 * (count - 1));
    }
    const receipts = [alone, contended].map((cost) => cost.receipts.toFixed(1));
    rows.push([count, alone.messages, ...receipts, alone.meetingFrames].join("\t"));
  }
  console.log(["N, messages, receipts alone and contended, frames to meet", ...rows].join("\n"));
});
