/** Random histories, judged by their own graph of events and never by a stamp. */
import { expect, test } from "vitest";
import type { Stamp } from "../../../../firmware/core/order-api.js";
import { Random } from "../../../../sim/physics/random.js";
import { around, boards, NOON_MS, POWER_CUT, type TestBoard } from "./rig.js";

const SEEDS = Number(process.env.ORDER_SEEDS ?? 60);
const STEPS = 120;

interface Event {
  stamp: Stamp;
  trueMs: number;
  past: Set<Event>;
  /** Its past, less the chains that enter a board by message before a reboot and go on after it. */
  promisedPast: Set<Event>;
}

function play(seed: number, hasFaults: boolean, sabotage?: (board: TestBoard) => void) {
  const random = Random.fromSeed(seed);
  const below = (limit: number) => Math.floor(random.next() * limit);
  const all = boards("a", "b", "c", "d");
  const events: Event[] = [];
  const hasRebooted = new Set<TestBoard>();
  let trueMs = NOON_MS;
  let cuts = 0;
  const reboot = (board: TestBoard) => {
    sabotage?.(board);
    board.boot();
    hasRebooted.add(board);
  };
  for (let step = 0; step < STEPS; step++) {
    const board = all[below(all.length)];
    trueMs += random.next() * 4;
    const isSynced = !hasFaults || below(5) > 0;
    board.bounds = isSynced ? around(trueMs + random.next() * 10 - 5, 5) : undefined;
    if (hasFaults && below(12) === 0) reboot(board);
    if (hasFaults && below(8) === 0) board.cutAfterBytes = below(10);
    // Any earlier event may be heard of, so messages are late, lost, repeated and out of order.
    const heard = below(2) === 0 ? events[below(events.length)] : undefined;
    let stamp: Stamp;
    try {
      stamp = heard ? (board.order.observe(heard.stamp) as Stamp) : board.order.event();
    } catch (error) {
      expect(error).toBe(POWER_CUT);
      cuts++;
      reboot(board);
      continue;
    }
    const own = events.filter((event) => event.stamp.node === board.id);
    const parents = [...own.slice(-1), ...(heard ? [heard] : [])];
    const isFirstOfBoot = hasRebooted.delete(board);
    const promised = parents.flatMap((parent, index) =>
      isFirstOfBoot && index === 0 && own.length > 0 ? own : [parent, ...parent.promisedPast],
    );
    const past = new Set(parents.flatMap((parent) => [parent, ...parent.past]));
    events.push({ stamp, trueMs, past, promisedPast: new Set(promised) });
  }
  return { events, cuts, order: all[0].order };
}

function breaches({ events, order }: ReturnType<typeof play>) {
  const found = new Set<string>();
  for (const [index, b] of events.entries()) {
    for (const a of events.slice(0, index)) {
      const relation = order.compare(a.stamp, b.stamp);
      if (b.past.has(a) && a.stamp.lamport >= b.stamp.lamport) found.add("clock condition");
      if (order.compareTotal(a.stamp, b.stamp) === 0) found.add("stamp used twice");
      if (relation !== "concurrent" && !(relation === "before" && b.past.has(a))) {
        found.add("false order");
      }
      if (b.promisedPast.has(a) && relation !== "before") found.add("missed order");
      if (order.compareTime(a.stamp, b.stamp) === "after") found.add("false time");
    }
    if (b.stamp.hybrid && b.stamp.hybrid[1] > b.trueMs) found.add("hybrid ahead");
  }
  return [...found].sort();
}

test("with no faults, vectors are exact and hybrid stamps respect causality", () => {
  for (let seed = 1; seed <= SEEDS; seed++) {
    const run = play(seed, false);
    expect(breaches(run), `seed ${seed}`).toEqual([]);
    const isInverted = (a: number[], b: number[]) => (a[1] - b[1] || a[2] - b[2]) >= 0;
    const wrong = run.events.filter(
      ({ stamp, past, promisedPast }) =>
        past.size !== promisedPast.size ||
        [...past].some((cause) => isInverted(cause.stamp.hybrid!, stamp.hybrid!)),
    );
    expect(wrong.length, `seed ${seed}`).toBe(0);
  }
});

test("the causality promise holds through reboots and power cuts in mid-write", () => {
  let cuts = 0;
  for (let seed = 1; seed <= SEEDS; seed++) {
    const run = play(seed, true);
    expect(breaches(run), `seed ${seed}`).toEqual([]);
    cuts += run.cuts;
  }
  expect(cuts).toBeGreaterThan(SEEDS);
});

test("a board that loses its mark, yet goes on in the same life, is caught", () => {
  expect(breaches(play(1, true, (board) => board.files.clear()))).toEqual(
    expect.arrayContaining(["clock condition", "false order", "stamp used twice"]),
  );
});
