import { expect, test } from "vitest";
import { Circle } from "./circle.js";

/** Leaves a member's clock at its mark, so that its next stamp needs a write that fails. */
function runOutOfStamps(circle: Circle, id: string) {
  const order = circle.orders[id];
  circle.stage.isStorageFull = true;
  expect(() => {
    for (let count = 0; count < 1e6; count++) order.raise(order.raise(0) + 1);
  }).toThrow("Storage is full");
}

test("a holder whose Storage is full can release, and the next is granted", () => {
  const circle = new Circle();
  circle.lock("1");
  circle.run(1000);
  circle.lock("2");
  circle.run(1000);
  runOutOfStamps(circle, "1");
  circle.holding[0].release();
  // The members share one store, and the others need theirs.
  circle.stage.isStorageFull = false;
  circle.run(1000);
  expect(circle.holders).toEqual(["2"]);
});

test("a request times out although Storage is full, and is never granted", () => {
  const circle = new Circle();
  circle.lock("1");
  circle.run(1000);
  circle.lock("2", { timeoutMs: 2000 });
  circle.run(1000);
  runOutOfStamps(circle, "2");
  circle.run(1500, "2");
  expect(circle.failures).toEqual(["2 timeout"]);
  circle.stage.isStorageFull = false;
  circle.holding[0].release();
  circle.lock("3");
  circle.run(10_000);
  expect(circle.grants.map(({ id }) => id)).toEqual(["1", "3"]);
});
