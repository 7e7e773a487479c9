import { expect, test } from "vitest";
import { boards, envelope, POWER_CUT, stampFrom } from "./rig.js";

test("attaching writes nothing, and 100,000 stamps take seven writes", () => {
  const [a] = boards("a");
  a.order.quiet = true;
  expect(a.writes).toBe(0);
  const { life } = a.order.event();
  expect([...a.files]).toEqual([["driftlock.order1", `[1,1001,"${life}"]`]]);
  for (let count = 1; count < 100_000; count++) a.order.event();
  expect(a.writes).toBe(7);
  expect(a.sent).toEqual([]);
});

test("a cut at any byte, boot after boot, never takes the counter back", () => {
  const [a] = boards("a");
  let last = a.order.event();
  for (let bytes = 0; bytes < 10; bytes++) {
    for (let repeat = 0; repeat < 2; repeat++) {
      a.boot();
      a.cutAfterBytes = bytes;
      expect(() => a.order.event()).toThrow(POWER_CUT);
    }
    a.boot();
    const next = a.order.event();
    expect(next.lamport).toBeGreaterThan(last.lamport);
    expect(a.order.compare(last, next)).toBe("before");
    last = next;
  }
});

test.each(["", "null", "7", "true", "{}", "[]", "[1]", "[1,null]", '[1,"x"]', "[1,-5]"])(
  "a file that holds %j is passed over for the other",
  (text) => {
    const [a] = boards("a");
    a.files.set("driftlock.order0", text).set("driftlock.order1", "[1,500]");
    a.boot();
    expect(a.order.event().lamport).toBe(501);
  },
);

test("with Storage full no stamp is given out, and stamps resume when there is room", () => {
  const [a] = boards("a");
  a.isFull = true;
  expect(() => a.order.event()).toThrow("Storage is full");
  expect(() => a.order.publish("t", 1)).toThrow("Storage is full");
  expect(a.sent).toEqual([]);
  a.isFull = false;
  expect(a.order.event()).toMatchObject(stampFrom("a", 1));
});

test("a receipt that Storage cannot cover keeps its data, and spoils no later stamp", () => {
  const [a, b] = boards("a", "b");
  const [inbox, peerInbox] = [a.listen("t"), b.listen("t")];
  a.order.event();
  a.isFull = true;
  a.hear(envelope("t", "reading", stampFrom("c", 5000)));
  expect(inbox).toEqual([{ data: "reading", topic: "t" }]);
  expect(a.errors).toEqual([new Error("Storage is full")]);
  b.hear(a.send("t"));
  expect(peerInbox[0].stamp).toMatchObject({ lamport: 2, vector: { a: 2 } });
});
