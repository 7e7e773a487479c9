/** Stamps that date an edge, and the options of order's calls. */
import { expect, test } from "vitest";
import { around, boards, NOON_MS } from "./rig.js";

const EDGE = 100;

/** Its handler runs 60 ms after the edge. */
function lateBoard(era = 1) {
  const [board] = boards("a");
  board.boundsAt.set(EDGE, around(NOON_MS, 2, era));
  board.bounds = around(NOON_MS + 60, 2, era);
  board.wait(EDGE + 60);
  return board;
}

test("in a watch's handler the bounds run from the edge to the handler", () => {
  const board = lateBoard();
  board.global.driftlockEdge = EDGE;
  expect(board.order.event()).toMatchObject({ earliest: NOON_MS - 2, latest: NOON_MS + 62 });
});

test("with `at` they are the edge's, but end no sooner than the previous stamp's", () => {
  const { order } = lateBoard();
  expect(order.publish("t", 1, { at: EDGE })).toMatchObject(around(NOON_MS));
  const between = order.event();
  const second = order.event("edge", { at: EDGE });
  expect(second).toMatchObject({ earliest: NOON_MS - 2, latest: between.latest });
  expect(order.compareTime(between, second)).toBe("unknown");
});

test.each([
  ["before the edge leaves them the edge's", EDGE - 50, NOON_MS + 2],
  ["after the edge takes them to the present", EDGE + 50, NOON_MS + 62],
])("a previous stamp of another era, made %s", (_, madeMs, latest) => {
  const [board] = boards("a");
  board.wait(madeMs);
  board.bounds = around(NOON_MS + 3_600_000);
  board.order.event();
  board.wait(60);
  board.boundsAt.set(EDGE, around(NOON_MS, 2, 2));
  board.bounds = around(NOON_MS + 60, 2, 2);
  expect(board.order.event("edge", { at: EDGE })).toMatchObject({ latest, era: 2 });
});

test("an edge that the clock cannot date gives no bounds, rather than the handler's", () => {
  const board = lateBoard();
  board.global.driftlockEdge = EDGE - 1;
  expect(board.order.event()).not.toHaveProperty("earliest");
});

test.each([NOON_MS, NaN, -Infinity, "100", null, {}])(
  "at: %j throws, and spends no count",
  (at) => {
    const { order } = lateBoard();
    expect(() => order.event("x", { at } as never)).toThrow("bad option at");
    expect(() => order.publish("t", 1, { at } as never)).toThrow("bad option at");
    expect(order.event().vector.a).toBe(1);
  },
);

test("an unknown option throws, by name", () => {
  const { order } = lateBoard();
  expect(() => order.event("x", { qos: 1 } as never)).toThrow("bad option qos");
  expect(() => order.event("x", EDGE as never)).toThrow("bad option 100");
  expect(() => order.publish("t", 1, { retained: true } as never)).toThrow("bad option retained");
  expect(() => order.subscribe("t", () => {}, { casual: true } as never)).toThrow(
    "bad option casual",
  );
});
