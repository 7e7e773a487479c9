import { expect, test } from "vitest";
import { NOTE, NOTES_CHANNEL } from "../../../../firmware/core/group/wire.js";
import { NOTES_MAX } from "../../../../gateway/services/witness/notes.js";
import {
  GROUPS_MAX,
  GROUPS_PER_FOUNDER_MAX,
  Witness,
} from "../../../../gateway/services/witness/witness.js";
import { Rig } from "../../../firmware/core/group/rig.js";

/** Asks for `count` new groups, and falls silent. */
function found(rig: Rig, id: string, count: number, stem = id) {
  for (let at = 0; at < count; at++) rig.beat(id, { group: `${stem}-${at}`, leaseMs: 1000 });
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

test("a reader of notes that has stopped cannot grow their log without end", () => {
  const rig = new Rig();
  rig.beat("x");
  rig.post({ way: "up", id: "x", text: JSON.stringify([2, "g", 7, NOTES_CHANNEL, 0]) });
  rig.settle();
  for (let at = 1; at <= NOTES_MAX + 10; at++) {
    rig.beat("x", { stamp: at, operation: [at, NOTE, "n", "[1]", 0] });
    rig.witness.receive("x", rig.inFlight.pop().text, 0);
  }
  rig.wait(250);
  expect([...rig.disk.keys()].filter((key) => key.includes("/note/"))).toHaveLength(NOTES_MAX);
});

test("a member of format 1 is refused in words, and given no seat", () => {
  const rig = new Rig();
  rig.post({ way: "up", id: "old", text: '[1,"g",7,5,10000,0,0,0,0]' });
  rig.settle();
  expect(rig.everSent.slice(1).map(({ text }) => JSON.parse(text))).toEqual(
    ["group full", expect.stringContaining("flash it again")].map((cause) => [
      ...[1, "g", 7, 0, 5, 0, 0, 0, 0, []],
      cause,
    ]),
  );
  expect([rig.group, [...rig.witness.outdated.keys()]]).toEqual([undefined, ["old"]]);
});
