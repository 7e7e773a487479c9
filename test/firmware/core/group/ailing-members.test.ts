import { expect, test } from "vitest";
import { MISSED_TIME } from "../../../../firmware/core/clock.js";
import { NOTE, type Operation, REQUEST } from "../../../../firmware/core/group/wire.js";
import { GROUPS_PER_FOUNDER_MAX } from "../../../../gateway/services/witness/witness.js";
import { Rig } from "./rig.js";

test.each([
  [1e6, 0],
  [9000, 480],
])("a holder whose clock misses %i ms hears `lost` %i ms later", (missedMs, lostAfterMs) => {
  const rig = new Rig();
  const [a] = rig.seat("a");
  a.lock();
  rig.settle();
  rig.heard();
  a.cutOff();
  a.events.emit(MISSED_TIME, missedMs);
  // Not inside the call that read the clock, which may be the app's own.
  expect(rig.heard()).toEqual([]);
  rig.wait(lostAfterMs);
  expect(a.grants[0].held()).toBe(false);
  expect(rig.heard()).toEqual(["a loses pump"]);
});

test("a holder keeps its lock through a little missed time", () => {
  const rig = new Rig();
  const [a] = rig.seat("a");
  a.lock();
  rig.settle();
  a.events.emit(MISSED_TIME, 10);
  rig.wait(30_000);
  expect(rig.heard()).toEqual(["a holds pump"]);
});

const note = (sequence: number): Operation => [sequence, NOTE, "note", "[0]", 0];

test.each([
  ["repeats an old stamp", 12, () => ({ stamp: 1 })],
  ["repeats a logged operation", 12, () => ({ stamp: 2, operation: note(1) })],
  ["logs slowly rising stamps", 21, (count: number) => ({ stamp: count, operation: note(count) })],
  ["logs absurd stamps", 21, (count: number) => ({ stamp: 2 ** 52, operation: note(count) })],
])("a member that hears and renews, but %s, delays a grant by under %i s", (_, seconds, fields) => {
  const rig = new Rig();
  const [a] = rig.seat("a");
  let count = 0;
  function renewFor(untilCount: number) {
    while (count < untilCount) {
      rig.beat("x", fields(++count));
      rig.wait(1000);
    }
  }
  renewFor(3);
  a.lamportTime = 1e6;
  a.lock();
  renewFor(3 + seconds);
  expect(rig.heard()).toEqual(["a holds pump"]);

  // Nobody waits for it again until it has caught up.
  a.lock("bus");
  rig.settle();
  expect(rig.heard()).toEqual(["a holds bus"]);
  expect(a.lamportTime).toBeLessThan(1e6 + 100);
});

test("a member that the horizon has passed by cannot get ahead of a holder", () => {
  const rig = new Rig();
  const [a] = rig.seat("a");
  rig.beat("x");
  a.lamportTime = 1000;
  rig.settle();
  a.lock();
  for (let count = 1; count <= 25; count++) {
    rig.beat("x", { stamp: count, operation: [count, REQUEST, count < 25 ? "bus" : "pump", 0, 0] });
    rig.wait(1000);
  }
  expect(rig.group.locks.queues.get("pump")).toMatchObject([
    { id: "a", stamp: 1001, token: a.grants[0].token },
    { id: "x", token: 0 },
  ]);
});

test("a dead holder is evicted though the host suspends every few seconds", () => {
  const rig = new Rig();
  const [a, b] = rig.seat("a", "b");
  a.lock();
  b.lock();
  rig.settle();
  a.crash();
  for (let count = 0; count < 5; count++) {
    rig.wait(3000);
    rig.witness.resume(rig.nowMs);
  }
  expect(rig.heard()).toEqual(["a holds pump", "b holds pump"]);
});

test("a member that cannot hear its grant does not keep the lock", () => {
  const rig = new Rig();
  const [a, deaf, c] = rig.seat("a", "b", "c");
  for (const member of [a, deaf, c]) member.lock();
  rig.wait(3000);
  deaf.hears = false;
  a.grants[0].release();
  rig.wait(12_500);
  expect(rig.heard()).toEqual(["a holds pump", "c holds pump"]);
  deaf.hears = true;
  c.grants[0].release();
  rig.wait(2500);
  expect(rig.heard()).toEqual(["b holds pump"]);
});

test("a member whose operation waits for the disk keeps its lease, however far the stamps go", () => {
  const rig = new Rig();
  const [a, b] = rig.seat("a", "b");
  a.lock();
  rig.settle();
  rig.isDiskFull = true;
  a.lock("bus");
  b.lamportTime = 50;
  b.lock();
  rig.wait(30_000);
  expect(rig.heard()).toEqual(["a holds pump"]);
});

function withDeafMember() {
  const rig = new Rig();
  const [a, deaf] = [rig.join("a"), rig.join("b")];
  const counters = [a.counter(), deaf.counter()];
  rig.settle();
  deaf.hears = false;
  counters[0].add(1);
  rig.wait(15_000);
  expect(rig.heard()).toEqual(["a has 1"]);
  return { rig, a, deaf, counters };
}

test("a member that can send but not hear holds the others up only once", () => {
  const { rig, a } = withDeafMember();
  for (let count = 0; count < 20; count++) {
    if (count === 10) rig.restartGateway();
    rig.wait(3000);
    a.lock();
    rig.settle();
    expect(rig.heard()).toEqual(["a holds pump"]);
    a.grants.pop().release();
  }
});

test.each([false, true])(
  "a command that a horizon passed during a rejoin is stamped again (gateway restarted: %s)",
  (restarts) => {
    const { rig, deaf, counters } = withDeafMember();
    counters[1].add(100);
    // It hears of its seat, but its answers are lost while the others go on.
    deaf.hears = true;
    while (deaf.kept.mark < rig.group.seats.get("b").row.stream) {
      deaf.speaks = true;
      rig.nowMs = Math.max(rig.nowMs, deaf.timers.get(deaf.kept).atMs);
      rig.react();
      deaf.speaks = false;
      rig.settle();
    }
    for (let count = 0; count < 3; count++) counters[0].add(1);
    rig.settle();
    expect(rig.heard()).toEqual(["a has 2", "a has 3", "a has 4"]);
    if (restarts) rig.restartGateway();
    deaf.speaks = true;
    rig.wait(2500);
    expect(rig.heard()).toEqual(["b has 104"]);
    expect(counters[0].state).toBe(104);
  },
);

test("a release is not lost to full Storage", () => {
  const rig = new Rig();
  const [a, b] = rig.seat("a", "b");
  a.lock();
  b.lock();
  rig.settle();
  a.lamportMax = a.lamportTime;
  a.grants[0].release();
  rig.settle();
  expect(rig.heard()).toEqual(["a holds pump", "b holds pump"]);
});

test("a member with full Storage goes on, and its order catches up once there is room", () => {
  const rig = new Rig();
  const [a, b] = [rig.join("a"), rig.join("b")];
  const [onA, onB] = [a.counter(), b.counter()];
  rig.settle();
  a.lamportMax = a.lamportTime;
  b.lamportTime = 50;
  onB.add(1);
  rig.settle();
  onA.add(2);
  rig.wait(30_000);
  expect(rig.heard()).toEqual(["a warns Storage is full", "b has 1", "a has 3"]);
  a.lamportMax = Infinity;
  rig.wait(2000);
  expect(a.lamportTime).toBe(52);
});

test("a member that was away while its group was erased and begun again skips no command", () => {
  const rig = new Rig();
  const a = rig.join("a");
  const onA = a.counter();
  a.lamportTime = 50;
  a.lock();
  rig.settle();
  a.cutOff();
  rig.wait(11_000);
  for (let count = 0; count < GROUPS_PER_FOUNDER_MAX; count++) {
    rig.beat("a", { group: `g${count}` });
  }
  rig.settle();
  expect(rig.group).toBeUndefined();
  rig.join("b").counter().add(5);
  a.cutOff(false);
  rig.wait(3000);
  expect(onA.state).toBe(5);
});

test("a member whose answers come too late to be safe gives up its turn, and has one later", () => {
  const rig = new Rig();
  const [slow, b] = ["slow", "b"].map((id) => rig.join(id, { leaseMs: 1000 }));
  const { take } = slow;
  slow.take = (text) => slow.timers.set({}, { atMs: rig.nowMs + 500, fn: () => take(text) });
  rig.wait(2000);
  slow.lock();
  rig.wait(10);
  b.lock();
  rig.wait(3000);
  expect(rig.heard()).toEqual(["b holds pump"]);
  slow.take = take;
  b.grants[0].release();
  rig.wait(2000);
  expect(rig.heard()).toEqual(["slow holds pump"]);
});
