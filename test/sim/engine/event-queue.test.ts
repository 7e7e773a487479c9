import fc from "fast-check";
import { expect, test } from "vitest";
import { EventQueue, QueuedEvent } from "../../../sim/engine/event-queue.js";

test("events run once, at the last time that they were moved to, and ties in that order", () => {
  const move = fc.tuple(fc.nat(30), fc.oneof(fc.nat(20), fc.constant(Infinity)));
  const property = fc.property(fc.array(move, { maxLength: 200, size: "max" }), (moves) => {
    const queue = new EventQueue();
    const ran: number[][] = [];
    const events = Array.from(
      { length: 31 },
      (_, id) => new QueuedEvent(() => ran.push([id, queue.nowMs])),
    );
    const due = new Map<number, number>();
    for (const [id, atMs] of moves) {
      queue.move(events[id], atMs);
      due.delete(id);
      if (atMs < Infinity) due.set(id, atMs);
    }
    queue.runUntil(100);
    expect(ran).toEqual([...due].sort((a, b) => a[1] - b[1]));
  });
  fc.assert(property, { seed: 1 });
});
