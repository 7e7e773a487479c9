/** Lamport, "Time, Clocks, and the Ordering of Events in a Distributed System", CACM 21(7), 1978. */
import { describe, expect, test } from "vitest";
import type { Stamp } from "../../../../firmware/core/order-api.js";
import { around, boards, NOON_MS, stampFrom } from "./rig.js";

describe("the rules", () => {
  test("IR1, and so C1: a clock ticks between any two events of its process", () => {
    const [{ order }] = boards("i");
    const stamps = [order.event(), order.publish("t", 1) as Stamp, order.event()];
    expect(stamps.map(({ lamport }) => lamport)).toEqual([1, 2, 3]);
    expect(stamps.map(({ vector }) => vector)).toEqual([{ i: 1 }, { i: 2 }, { i: 3 }]);
  });

  test("IR2(a): a message carries the time of its sending", () => {
    const [i] = boards("i");
    i.bounds = around(NOON_MS);
    const { text, stamp } = i.send("t", { open: true });
    expect(stamp).toMatchObject(stampFrom("i", 1, { ...i.bounds, hybrid: [1, NOON_MS - 2, 0] }));
    expect(JSON.parse(text)).toEqual({ data: { open: true }, stamp: { ...stamp, causes: {} } });
  });

  test("IR2(b), and so C2: a receipt is later than the message, and than the present value", () => {
    const [{ order }] = boards("j");
    expect(order.observe(stampFrom("i", 40))).toMatchObject(
      stampFrom("j", 41, { vector: { i: 1, j: 1 } }),
    );
    expect(order.observe(stampFrom("k", 3))).toMatchObject(
      stampFrom("j", 42, { vector: { i: 1, j: 2, k: 1 } }),
    );
  });

  test("happened-before is transitive, and no event is before itself", () => {
    const [i, j, k] = boards("i", "j", "k");
    const first = i.order.event();
    const last = k.order.observe(j.order.observe(first)) as Stamp;
    expect(i.order.compare(first, last)).toBe("before");
    expect(i.order.compare(last, first)).toBe("after");
    expect(i.order.compare(first, first)).toBe("equal");
  });

  test("the Clock Condition has no converse", () => {
    const [i, j] = boards("i", "j");
    j.order.event();
    const [a, b] = [i.order.event(), j.order.event()];
    expect([a.lamport < b.lamport, i.order.compare(a, b)]).toEqual([true, "concurrent"]);
  });

  test("the total order goes by time, then by process", () => {
    const { compareTotal } = boards("i")[0].order;
    const [a, b, c] = [stampFrom("z", 9), stampFrom("a", 10), stampFrom("b", 10)];
    expect([compareTotal(a, b), compareTotal(c, b), compareTotal(b, b)]).toEqual([-1, 1, 0]);
  });

  test("the Strong Clock Condition is claimed only for bounds of one era that do not touch", () => {
    const { compareTime } = boards("i")[0].order;
    const at = (bounds?: object) => stampFrom("i", 1, bounds);
    expect(compareTime(at(around(10)), at(around(15)))).toBe("before");
    expect(compareTime(at(around(15)), at(around(10)))).toBe("after");
    for (const other of [around(14), around(99, 2, 2), undefined]) {
      expect(compareTime(at(around(10)), at(other))).toBe("unknown");
      expect(compareTime(at(other), at(around(10)))).toBe("unknown");
    }
    expect(compareTime(at(), at())).toBe("unknown");
  });
});

describe("worked examples", () => {
  test("three processes and two messages give exactly five ordered pairs", () => {
    const [i, j, k] = boards("i", "j", "k");
    j.listen("m");
    const receipt = (message: ReturnType<typeof i.send>) => {
      j.hear(message);
      return j.lastReported();
    };
    const [a, b] = [i.send("m"), k.send("m")];
    const events = { a: a.stamp, b: b.stamp, c: receipt(a), d: i.order.event(), e: receipt(b) };
    const pairs = (relation: string) =>
      Object.entries(events).flatMap(([x, first]) =>
        Object.entries(events)
          .filter(([, second]) => i.order.compare(first, second) === relation)
          .map(([y]) => x + y),
      );
    expect(pairs("before")).toEqual(["ac", "ad", "ae", "be", "ce"]);
    expect(pairs("concurrent").join(" ")).toBe("ab ba bc bd cb cd db dc de ed");
  });

  test("processes 1 and 3 both request at stamp 2, and all three put 1 first", () => {
    const all = boards("1", "2", "3");
    const queues = all.map((board) => board.listen("request"));
    const [one, three] = [all[0], all[2]].map((board) => {
      board.order.event();
      return board.send("request");
    });
    expect([one.stamp.lamport, three.stamp.lamport]).toEqual([2, 2]);
    all[0].hear(one, three);
    for (const board of all.slice(1)) board.hear(three, one);
    for (const [index, queue] of queues.entries()) {
      const sorted = queue.map(({ stamp }) => stamp!).sort(all[index].order.compareTotal);
      expect(sorted.map(({ node }) => node)).toEqual(["1", "3"]);
    }
  });

  test.each([
    [5, "before"],
    [3, "unknown"],
  ])("word reaches an idle node outside the system in %i ms: %s", (gapMs, byTime) => {
    const [busy, idle] = boards("busy", "idle");
    for (let count = 1; count < 40; count++) busy.order.event();
    idle.order.event();
    busy.bounds = around(NOON_MS);
    idle.bounds = around(NOON_MS + gapMs);
    const [cause, effect] = [busy.order.event(), idle.order.event()];
    const { order } = idle;
    expect([cause.lamport, effect.lamport]).toEqual([40, 2]);
    expect(order.compareTotal(effect, cause)).toBe(-1);
    expect(order.compare(cause, effect)).toBe("concurrent");
    expect(order.compareTime(cause, effect)).toBe(byTime);
    // The paper's other cure: the word carries the stamp.
    order.observe(cause);
    expect(order.compare(cause, order.event())).toBe("before");
  });
});
