import { expect, onTestFinished, test, vi } from "vitest";
import type { Handover } from "../../../firmware/core/order/wire.js";
import { EventHistory } from "../../../web/dashboard/event-history.js";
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

test("the page's history follows eviction, and never joins across a gap", async () => {
  const held = { oldest: 0, end: 3000 };
  vi.stubGlobal("fetch", async (url: string) => {
    const [wanted, limit] = url.match(/\d+/g).map(Number);
    const from = Math.max(wanted, held.oldest);
    const events = Array.from({ length: Math.min(limit, held.end - from) }, (_, i) => from + i);
    return Response.json({ ...held, from, events });
  });
  onTestFinished(() => void vi.unstubAllGlobals());
  let onChange = () => {};
  const history = new EventHistory(() => onChange());
  async function holds(from: number, to: number) {
    await new Promise<void>((resolve) => (onChange = resolve));
    expect(history.events).toEqual(Array.from({ length: to - from }, (_, i) => from + i));
  }

  history.loadNewer(held.end);
  await holds(2000, 3000);
  held.oldest = 500;
  history.loadOlder();
  await holds(500, 3000);
  history.loadNewer(Object.assign(held, { oldest: 700, end: 3200 }).end);
  await holds(700, 3200);
  history.loadNewer(Object.assign(held, { oldest: 9000, end: 9100 }).end);
  await holds(9000, 9100);
});
