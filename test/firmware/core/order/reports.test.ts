/** What the gateway learns of events that were stamped in an outage. */
import { expect, test } from "vitest";
import { keepReports } from "../../../../firmware/core/order/reports.js";
import { boards, type TestBoard } from "./rig.js";

/** The label and the board's own count of each. */
const reportsOf = ({ sent }: TestBoard) =>
  sent
    .filter(({ topic }) => topic === "site/event/a")
    .map(({ text }) => JSON.parse(text))
    .map(([, stamp, label]) => [label, stamp.vector.a]);

test("they arrive later, in order, and a refused message leaves no hole", () => {
  const [a] = boards("a");
  a.isOnline = false;
  a.order.event("pump lost");
  expect(a.order.publish("t", 1)).toBe(false);
  a.order.publish("alarm", 1, { qos: 1 });
  a.order.event(42);
  a.connect();
  expect(reportsOf(a)).toEqual([
    ["pump lost", 1],
    ["alarm", 2],
    [42, 3],
  ]);
});

test("of too many, the oldest and the newest stay, and the counts show the gap", () => {
  const [a] = boards("a");
  a.isOnline = false;
  for (let count = 1; count <= 500; count++) a.order.event("x");
  a.connect();
  const counts = reportsOf(a).map(([, count]) => count);
  expect(counts.length).toBeGreaterThan(15);
  expect(counts.length).toBeLessThan(25);
  expect(counts).toEqual([...counts.slice(1).map((_, index) => index + 1), 500]);
});

test("a report waits while the clock has no room, and one that could never fit holds up none", () => {
  const sent: unknown[] = [];
  const timers: (() => void)[] = [];
  let hasRoom = false;
  const clock = { publish: (_topic: string, text: unknown) => hasRoom && sent.push(text) > 0 };
  const keep = keepReports(clock, "t", (fn) => timers.push(fn), 1536);
  for (const text of ["x".repeat(1500), "first", "second"]) keep(text);
  hasRoom = true;
  timers.shift()!();
  expect([sent, timers]).toEqual([["first", "second"], []]);
});
