import { expect, test } from "vitest";
import type { Handover } from "../../../firmware/core/order/wire.js";
import { Marks } from "../../../web/views/space-time/marks.js";
import { relationByTime } from "../../../web/views/space-time/words.js";
import { at, stamp } from "../fixtures.js";

test.each([
  [at(0), at(30), "A certainly came first: their bounds are 20.0\u00a0ms apart."],
  [at(30), at(0), "B certainly came first: their bounds are 20.0\u00a0ms apart."],
  [at(0), at(10), "Unknown: their bounds overlap."],
  [
    at(0),
    at(99, 2),
    "Unknown: their times are from different eras, which cannot be matched closely enough.",
  ],
  [at(0), {}, "Unknown: B has no time."],
  [{}, {}, "Unknown: neither has time."],
])("%j and %j by time: %s", (a, b, words) => {
  expect(relationByTime(a, b, [])).toBe(words);
});

test("after a step back, an earlier era's event is still first, in words and on the axis", () => {
  const handovers: Handover[] = [[1, 2, 9000, 2000, 11, 0]];
  const [a, b] = [stamp("a", 1, { a: 1 }, at(8000)), stamp("b", 1, { b: 1 }, at(3000, 2))];
  expect(relationByTime(b, a, handovers)).toBe(
    "B certainly came first: it is of era 1, and the other of era 2.",
  );
  const marks = new Marks();
  marks.replace([{ stamp: a }, { stamp: b }], handovers);
  expect(marks.all.map(({ time }) => time)).toEqual([1000, 3000]);
});

test("events with no time are placed between their causes and their effects", () => {
  const marks = new Marks();
  marks.replace([
    { stamp: stamp("a", 1, { a: 1 }) },
    { stamp: stamp("a", 2, { a: 2 }, at(1000)) },
    { stamp: stamp("b", 3, { a: 2, b: 1 }), send: { node: "a", lamport: 2 } },
    { stamp: stamp("b", 4, { a: 2, b: 2 }, at(2000)) },
  ]);
  expect(marks.all.map(({ time }) => time)).toEqual([980, 1000, 1020, 2000]);
});

test("marks keep their arrows as older events load and the oldest go", () => {
  const send = { stamp: stamp("a", 1, { a: 1 }) };
  const receipt = { stamp: stamp("b", 2, { a: 1, b: 1 }), send: { node: "a", lamport: 1 } };
  const marks = new Marks();
  marks.replace([receipt]);
  const mark = marks.of(receipt);
  for (const events of [[send, receipt], [{ ...send }, receipt], [receipt]]) {
    marks.replace(events);
    expect(marks.of(receipt)).toBe(mark);
    expect(mark.send?.event).toBe(events.at(-2));
    expect(marks.lanes).toHaveLength(events.length);
  }
});

test("a reboot's jump is folded on the Lamport axis, whose labels stay true", () => {
  const marks = new Marks();
  marks.replace(
    [1, 2, 1001, 1002].map((lamport) => ({ stamp: stamp("a", lamport, { a: lamport }) })),
  );
  expect(marks.all.map(({ lamport }) => lamport)).toEqual([1, 2, 4, 5]);
  expect([2, 3, 4, 6].map((place) => marks.lamportAxis.tick(place))).toEqual([
    "2",
    "",
    "1,001",
    "1,003",
  ]);
});

test("a gap is marked until late events fill it, and a filter makes none", () => {
  const event = (count: number, rest = {}) => ({
    stamp: stamp("a", count, { a: count }),
    boot: 0,
    position: count,
    ...rest,
  });
  const last = event(5, { break: { afterCount: 1, reboot: "no", missing: 3 } });
  const marks = new Marks();
  const missingAmong = (...events) => {
    marks.replace([event(1), last, event(9), ...events]);
    return marks.all.map((mark) => mark.break?.missing ?? 0);
  };
  expect(missingAmong()).toEqual([0, 3, 0]);
  expect(missingAmong(event(2))).toEqual([0, 0, 2, 0]);
  expect(missingAmong(event(2), event(3), event(4))).toEqual([0, 0, 0, 0, 0, 0]);
});

test("without a gateway, the events at hand carry an order through a reboot", () => {
  const marks = new Marks();
  marks.replace([
    { stamp: stamp("door", 1, { door: 1 }), boot: 0 },
    { stamp: stamp("relay", 2, { door: 1, relay: 1 }), boot: 0 },
    { stamp: stamp("relay", 1003, { relay: 1003 }), boot: 1002 },
    { stamp: stamp("valve", 1004, { relay: 1003, valve: 1 }), boot: 0 },
  ]);
  const [door, , rebooted, valve] = marks.all;
  expect(marks.relateTo(door, marks.coneOf(door))).toMatchObject({ after: 3, concurrent: 0 });
  expect(marks.relateTo(valve, marks.coneOf(valve))).toMatchObject({ before: 3, concurrent: 0 });
  expect(rebooted.break).toMatchObject({ reboot: "yes", missing: 0 });
});
