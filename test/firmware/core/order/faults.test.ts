/** Stamps that are wrong, old or replayed. */
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Stamp } from "../../../../firmware/core/order-api.js";
import { around, boards, DAY_MS, envelope, NOON_MS, stampFrom, TestBoard } from "./rig.js";
import { MALFORMED } from "./odd-stamps.js";

function synced(id: string, timeMs = NOON_MS, era = 1) {
  const board = new TestBoard(id);
  board.bounds = around(timeMs, 2, era);
  return board;
}

describe("bad stamps", () => {
  test("each malformed one is counted, changes nothing, and keeps its data", () => {
    const a = synced("a");
    const inbox = a.listen("t");
    for (const stamp of MALFORMED) a.hear(envelope("t", "data", stamp));
    expect(inbox).toEqual(MALFORMED.map(() => ({ data: "data", topic: "t" })));
    expect([a.order.observe(null), a.order.observe(undefined)]).toEqual([false, false]);
    expect(a.order.refused).toBe(MALFORMED.length + 2);
    expect(a.writes).toBe(0);
    expect(a.order.event()).toEqual(synced("a").order.event());
  });

  test("whatever a stamp holds, nothing throws, and peers accept the next one", () => {
    const count = fc.oneof(fc.nat(9), fc.constantFrom(1e6, NOON_MS, NOON_MS + 500, 9e15, 1e300));
    const name = fc.constantFrom("a", "x", "1", "on", "length", "constructor", "__proto__", "x/t");
    const counts = fc.dictionary(name, count, { maxKeys: 3 });
    const junk = fc.oneof(count, name, counts, fc.jsonValue({ maxDepth: 1 }));
    const hybrid = fc.tuple(fc.nat(2), count, count);
    const changes = fc.record(
      {
        node: junk,
        lamport: junk,
        vector: junk,
        causes: junk,
        earliest: junk,
        era: junk,
        hybrid: fc.oneof(hybrid, junk),
      },
      { requiredKeys: [] },
    );
    const stamp = fc
      .tuple(changes, fc.nat(6))
      .map(([change, at]) => Object.entries(change).slice(at % 4, (at % 4) + 2))
      .map((entries) => stampFrom("x", 9, { ...around(NOON_MS), ...Object.fromEntries(entries) }));
    let accepted = 0;
    const survives = (stamps: Stamp[], causal: boolean) => {
      const [a, peer] = [synced("a"), synced("peer")];
      const inbox = a.listen("t", { causal });
      const before = a.order.event();
      a.hear(...stamps.map((each) => envelope("t", 1, each)));
      a.wait(2000);
      accepted += inbox.filter((each) => each.stamp).length;
      peer.listen("t");
      peer.hear(a.send("t"));
      a.boot();
      const after = a.order.event();
      expect([a.errors, peer.errors, peer.order.refused]).toEqual([[], [], 0]);
      expect(a.order.compare(before, after)).toBe("before");
      expect(after.lamport).toBeLessThan(2e6);
      expect(peer.order.event().hybrid![1]).toBeLessThan(NOON_MS + 1003);
    };
    fc.assert(
      fc.property(fc.array(stamp, { minLength: 1, maxLength: 4 }), fc.boolean(), survives),
      { seed: 1, numRuns: 1500 },
    );
    expect(accepted).toBeGreaterThan(200);
  });

  test.each([5e11, 9e15, 1e300])("a Lamport time of %d is absurd", (lamport) => {
    const a = synced("a");
    expect(a.order.observe(stampFrom("x", lamport))).toBe(false);
    expect([a.warnings, a.writes]).toEqual([["driftlock: stamp refused: absurd"], 0]);
  });
});

test("an era's number may be above its time, as on a gateway that has booted in 1970", () => {
  const a = synced("a");
  const { era } = a.order.event();
  const stamp = stampFrom("x", 5, { era, hybrid: [2 * NOON_MS, 0, 0] });
  expect(a.order.observe(stamp)).not.toBe(false);
});

describe("clocks that are ahead", () => {
  test.each([19, 30 * 365])("a peer %i days ahead that keeps talking is reported once", (days) => {
    const [a, wrong] = [synced("a"), synced("wrong", NOON_MS + days * DAY_MS)];
    const inbox = a.listen("t");
    for (let count = 0; count < 50; count++) a.hear(wrong.send("t", count));
    expect([inbox.length, a.order.refused]).toEqual([50, 50]);
    expect(a.warnings).toEqual(["driftlock: stamp refused: absurd"]);
    a.boot();
    expect(a.order.event()).toEqual(synced("a").order.event());
  });

  test("a time from decades ahead that is heard before the first sync drags nobody", () => {
    const [a] = boards("a");
    const receipt = a.order.observe(synced("wrong", NOON_MS + 9000 * DAY_MS).order.event());
    expect(receipt).toMatchObject(stampFrom("a", 2, { vector: { a: 1, wrong: 1 } }));
    expect(receipt).not.toHaveProperty("hybrid");
    a.bounds = around(NOON_MS);
    expect(a.order.event().hybrid).toEqual([1, NOON_MS - 2, 0]);
  });

  test.each([
    [500, [1, NOON_MS + 498, 1]],
    [5000, [1, NOON_MS - 2, 0]],
  ])("from %i ms ahead, the logical parts count and the hybrid is %j", (aheadMs, hybrid) => {
    const receipt = synced("a").order.observe(synced("b", NOON_MS + aheadMs).order.event());
    expect(receipt).toMatchObject({ lamport: 2, vector: { a: 1, b: 1 }, hybrid });
  });

  test("hybrid time pauses while a later era is only hearsay, and follows a real one back", () => {
    const a = synced("a");
    const heard = synced("b", NOON_MS - DAY_MS, 2).order.event();
    expect(a.order.observe(heard)).not.toHaveProperty("hybrid");
    a.bounds = around(NOON_MS - DAY_MS, 2, 2);
    expect(a.order.event().hybrid).toEqual([2, NOON_MS - DAY_MS - 2, 2]);
  });

  test("an era that never comes is forgotten after a minute", () => {
    const a = synced("a");
    a.order.observe(synced("b", NOON_MS, 99).order.event());
    a.bounds = around(NOON_MS + 61_000);
    expect(a.order.event().hybrid).toEqual([1, NOON_MS + 60_998, 0]);
  });
});

describe("reboots and replays", () => {
  test("a message from before a restart that arrives after it is not taken as newer", () => {
    const [a, b] = boards("a", "b");
    const [plain, causal] = [b.listen("t"), b.listen("t", { causal: true })];
    a.order.observe(stampFrom("c", 700));
    const old = a.send("t", "old");
    a.boot();
    b.hear(a.send("t", "new"), old);
    expect(b.order.compare(plain[1].stamp!, plain[0].stamp!)).toBe("before");
    expect(b.order.compareTotal(plain[1].stamp!, plain[0].stamp!)).toBe(-1);
    expect(causal.map(({ data }) => data)).toEqual(["new"]);
  });

  test("a replay takes no clock back, and a causal handler does not act on it again", () => {
    const [a, b] = [synced("a"), synced("b")];
    const inbox = b.listen("t", { causal: true });
    const commands = [a.send("t", "open"), a.send("t", "shut")];
    b.hear(...commands);
    b.bounds = around(NOON_MS + 9000);
    b.hear(...commands, ...commands);
    expect(inbox.map(({ data }) => data)).toEqual(["open", "shut"]);
    expect(b.order.observe(commands[0].stamp)).toMatchObject({
      lamport: 4,
      vector: { a: 2, b: 3 },
      hybrid: [1, NOON_MS + 8998, 0],
    });
  });
});

describe("nodes", () => {
  test.each(["constructor", "on", "length", "1", "toString", "toJSON"])("%s is an id", (id) => {
    const [odd, b] = boards(id, "b");
    const [first, second] = [odd.order.event(), b.order.event()];
    expect(b.order.compare(first, second)).toBe("concurrent");
    const receipt = b.order.observe(JSON.parse(JSON.stringify(first))) as Stamp;
    expect(Object.entries(receipt.vector).sort()).toEqual(
      [
        [id, 1],
        ["b", 2],
      ].sort(),
    );
    expect(b.order.compare(first, receipt)).toBe("before");
  });

  test("__proto__, which no vector can hold, is refused", () => {
    expect(boards("a")[0].order.observe(stampFrom("__proto__", 1))).toBe(false);
  });
});
