/** Ids that come, go and pass to other boards. */
import { describe, expect, test } from "vitest";
import { NODES_MAX } from "../../../../firmware/core/limits.js";
import type { Stamp } from "../../../../firmware/core/order-api.js";
import { Random } from "../../../../sim/physics/random.js";
import { boards, envelope, stampFrom, TestBoard } from "./rig.js";

const idsOf = (board: TestBoard) => Object.keys(board.order.event().vector);
const numbered = (stem: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${stem}${index}`);

function hearFrom(board: TestBoard, ids: string[]) {
  for (const id of ids) board.order.observe(stampFrom(id, 1));
}

describe("a blank board that takes over an id", () => {
  test("has all its messages delivered, at once, and a repeat dropped", () => {
    const [button, lamp] = boards("button", "lamp");
    const inbox = lamp.listen("press", { causal: true });
    const old = [1, 2, 3].map((count) => button.send("press", `old ${count}`));
    button.replace();
    const fresh = [1, 2].map((count) => button.send("press", `new ${count}`));
    lamp.hear(...old, ...fresh, old[2], fresh[0]);
    expect(inbox.map(({ data }) => data).join()).toBe("old 1,old 2,old 3,new 1,new 2");
    expect(inbox.some(({ missedCause }) => missedCause)).toBe(false);
  });

  test("is not taken for the one before it", () => {
    const [a, b] = boards("a", "b");
    const old = a.order.event();
    const heardOld = b.order.observe(a.order.event()) as Stamp;
    a.replace();
    const fresh = a.order.event();
    expect([old, heardOld].map((each) => b.order.compare(fresh, each))).toEqual([
      "concurrent",
      "concurrent",
    ]);
    expect(b.order.compareTotal(old, fresh)).not.toBe(0);
    // Nor does it adopt its predecessor's count from a peer.
    expect((a.order.observe(heardOld) as Stamp).vector.a).toBe(2);
  });

  test("is learned of through a relay, and a peer with old news does not undo that", () => {
    const [door, relay, valve, stale] = boards("door", "relay", "valve", "stale");
    for (const board of [relay, stale]) {
      board.listen("+");
      board.hear(door.send("door"), door.send("door"));
    }
    valve.order.observe(relay.order.event());
    door.replace();
    const opened = door.send("door");
    relay.hear(opened, stale.send("stale"));
    const moved = relay.send("relay");
    expect(JSON.parse(moved.text).stamp.causes["door/door"]).toBe(opened.stamp.lamport);
    expect(valve.order.compare(opened.stamp, valve.order.observe(moved.stamp) as Stamp)).toBe(
      "before",
    );
  });

  test("keeps its life through reboots", () => {
    const [a] = boards("a");
    a.replace();
    const first = a.order.event();
    a.boot();
    expect(a.order.compare(first, a.order.event())).toBe("before");
  });
});

describe("from before lives", () => {
  test("a stored mark opens, and the board's earlier stamps stay in its past", () => {
    const [a] = boards("a");
    a.files.set("driftlock.order0", "[1,1001]");
    a.boot();
    const stamp = a.order.event();
    expect(stamp).toMatchObject({ lamport: 1002, life: "" });
    expect(a.order.compare(stampFrom("a", 1), stamp)).toBe("before");
    expect(a.order.compare(stamp, stampFrom("b", 1003, { vector: { a: 1002, b: 1 } }))).toBe(
      "before",
    );
  });

  test("a cause that a node passed on without its life is not waited for in vain", () => {
    const [a, b] = boards("a", "b");
    const inbox = b.listen("t", { causal: true });
    const reply = stampFrom("old", 3, { vector: { a: 1, old: 2 }, causes: { "a/t": 1 } });
    b.hear(a.send("t", "question"), envelope("t", "answer", reply));
    expect(inbox.map(({ data, missedCause }) => [data, missedCause])).toEqual([
      ["question", undefined],
      ["answer", undefined],
    ]);
  });
});

describe("at the limit of ids", () => {
  test("the one heard from least recently goes, with its causes, and none is refused", () => {
    const [a] = boards("a");
    a.listen("t");
    a.hear(envelope("t", 0, stampFrom("first", 1)), envelope("t", 0, stampFrom("second", 900)));
    hearFrom(a, [...numbered("n", NODES_MAX - 3), "first", "new"]);
    const { vector, causes } = JSON.parse(a.send("u").text).stamp;
    expect(Object.keys(vector).sort()).toEqual(
      ["a", "first", ...numbered("n", NODES_MAX - 3), "new"].sort(),
    );
    expect(causes).toEqual({ "first/t": 1 });
    expect([a.order.refused, a.warnings]).toEqual([0, []]);
  });

  test("a peer does not teach dead ids back", () => {
    const [a, b] = boards("a", "b");
    for (const board of [a, b]) hearFrom(board, numbered("dead", NODES_MAX - 1));
    hearFrom(a, numbered("live", NODES_MAX - 2));
    a.order.observe(b.order.event());
    expect(idsOf(a).filter((id) => id.startsWith("dead"))).toEqual([]);
  });

  test("a board that knows ids only by hearsay follows its relay from the dead to the live", () => {
    const [relay, valve] = boards("relay", "valve");
    for (const stem of ["dead", "live"]) {
      hearFrom(relay, numbered(stem, NODES_MAX - 2));
      valve.order.observe(relay.order.event());
    }
    expect(idsOf(valve).filter((id) => id.startsWith("live")).length).toBeGreaterThan(
      NODES_MAX - 4,
    );
  });
});

test.each([1, 2, 3])("among 90 ids, replaced and rebooted, no order is false (seed %i)", (seed) => {
  const random = Random.fromSeed(seed);
  const below = (limit: number) => Math.floor(random.next() * limit);
  const all = boards(...numbered("n", 90));
  const { compare } = all[0].order;
  /** Each event's past, itself included, has a bit for each index. */
  const events: { stamp: Stamp; past: bigint }[] = [];
  const pasts = new Map<TestBoard, bigint>();
  for (let step = 0; step < 700; step++) {
    // A few boards are busy, so that their vectors fill.
    const board = all[below(below(2) === 0 ? 3 : all.length)];
    board.order.quiet = true;
    if (below(150) === 0) board.boot();
    if (below(30) === 0 && all.indexOf(board) > 0) {
      board.replace();
      pasts.delete(board);
    }
    const heard = events.at(-1 - below(below(5) === 0 ? step : 3));
    const stamp = heard ? (board.order.observe(heard.stamp) as Stamp) : board.order.event();
    pasts.set(board, (pasts.get(board) ?? 0n) | (heard?.past ?? 0n) | (1n << BigInt(step)));
    events.push({ stamp, past: pasts.get(board)! });
    if (heard && heard.stamp.node !== board.id) expect(compare(heard.stamp, stamp)).toBe("before");
  }
  const counts = { right: 0, forgotten: 0, wrong: 0 };
  for (const [index, later] of events.entries()) {
    const bits = [...later.past.toString(2)].reverse();
    for (let earlier = 0; earlier < index; earlier++) {
      const said = compare(events[earlier].stamp, later.stamp);
      if (said === (bits[earlier] === "1" ? "before" : "concurrent")) counts.right++;
      else counts[said === "concurrent" ? "forgotten" : "wrong"]++;
    }
  }
  expect(counts.wrong).toBe(0);
  expect(counts.forgotten).toBeGreaterThan(0);
  expect(counts.forgotten).toBeLessThan(counts.right / 2);
  expect(Math.max(...events.map(({ stamp }) => Object.keys(stamp.vector).length))).toBe(NODES_MAX);
});
