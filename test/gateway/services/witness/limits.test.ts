import { expect, test } from "vitest";
import { COMMAND } from "../../../../firmware/core/group/wire.js";
import { ENTRIES_HARD_MAX } from "../../../../gateway/services/witness/group.js";
import {
  GROUPS_MAX,
  GROUPS_PER_FOUNDER_MAX,
  Witness,
} from "../../../../gateway/services/witness/witness.js";
import { Rig } from "../../../firmware/core/group/rig.js";

/** Asks for `count` new groups, and falls silent. */
function found(rig: Rig, id: string, count: number, stem = id) {
  for (let at = 0; at < count; at++) {
    const message = [1, `${stem}-${at}`, 1, rig.nowMs, 1000, 0, 0, 0, 0];
    rig.witness.receive(id, JSON.stringify(message), rig.nowMs);
  }
  rig.settle();
}

test("one login founds only its share of the groups, across a restart too", () => {
  const rig = new Rig();
  found(rig, "x", GROUPS_MAX);
  rig.restartGateway();
  found(rig, "x", 5, "more");
  expect(rig.witness.groups.size).toBe(GROUPS_PER_FOUNDER_MAX);
  rig.join("a").lock();
  rig.settle();
  expect(rig.heard()).toEqual(["a holds pump"]);
});

test("vacant groups make way for new ones, and leave no rows", () => {
  const rig = new Rig();
  for (let at = 0; at < GROUPS_MAX / 100; at++) found(rig, `x${at}`, 100);
  rig.wait(2000);
  found(rig, "y", 100);
  expect(rig.witness.groups.size).toBe(GROUPS_MAX);
  expect(rig.witness.groups.has("y-99")).toBe(true);
  expect([...rig.disk.keys()].filter((key) => key.startsWith("x0-"))).toEqual([]);
});

test("tokens rise past an erased group, even when the date does not", () => {
  const rig = new Rig();
  const a = rig.join("a");
  a.lock();
  rig.settle();
  a.cutOff();
  rig.wait(12_000);
  found(rig, "a", GROUPS_PER_FOUNDER_MAX);
  expect(rig.group).toBeUndefined();
  rig.witness = new Witness(rig.disk, rig.nowMs, 0);
  const b = rig.join("b");
  b.lock();
  rig.settle();
  expect(b.grants[0].token).toBeGreaterThan(a.grants[0].token);

  a.cutOff(false);
  a.lock();
  b.grants[0].release();
  rig.wait(5000);
  expect(a.grants[1].token).toBeGreaterThan(b.grants[0].token);
});

test.each([1, 40])("a group with %i commands and no member is never erased", (count) => {
  const rig = new Rig();
  const a = rig.join("a");
  const counter = a.counter();
  for (let done = 0; done < count; done++) {
    counter.add(1);
    rig.settle();
  }
  a.crash();
  rig.wait(12_000);
  found(rig, "a", GROUPS_PER_FOUNDER_MAX + 1);
  rig.restartGateway();
  const later = rig.join("b").counter();
  rig.settle();
  expect(later.state).toBe(count);
});

test("a member that ignores `log full` cannot grow the log without end", () => {
  const witness = new Witness([], 0, 0);
  const send = (stream: number, stamp: number, operation: unknown) =>
    witness.receive("x", JSON.stringify([1, "g", 1, 0, 1000, stream, 0, stamp, operation]), 0);
  send(0, 0, 0);
  const { log, row } = witness.groups.get("g")!;
  const stream = row.end;
  for (let at = 1; at < ENTRIES_HARD_MAX; at++) send(stream, at, [at, COMMAND, "n", "[1]"]);
  expect(log.logged.length).toBe(ENTRIES_HARD_MAX);
});
