/** No member's accident loses an acknowledged command, and none goes unseen. */
import { expect, test } from "vitest";
import { Rig } from "../group/rig.js";
import { feed, keep, reboot, SETTLING_MS, summaryOf, troublesOf } from "./keeper.js";

const NEW = "double";
const knows = (state: number, command: number | string) =>
  command === NEW ? 2 * state : state + Number(command);
const OLD = {
  ignores: (state: number, command: number | string) => knows(state, command === NEW ? 0 : command),
  throws: (state: number, command: number | string) => {
    if (command === NEW) throw "unknown command";
    return knows(state, command);
  },
};

function settledRig() {
  const rig = new Rig();
  rig.seat("bystander");
  rig.wait(SETTLING_MS);
  return rig;
}

test("a replica that is short of memory stops, says so, holds nobody up, and recovers", () => {
  const rig = settledRig();
  let isShort = false;
  const reducer = (state: number, command: number) => {
    if (isShort) throw new RangeError("Array buffer allocation failed");
    return state + command;
  };
  const [a, short] = [keep(rig.join("a")), keep(rig.join("b"), { reducer })];
  feed(rig, a, 1);
  isShort = true;
  short.add(100);
  rig.wait(1000);
  a.add(10);
  rig.wait(4000);
  expect(rig.heard()).toEqual(["b out of memory: at command 2, it will try again", "a has 111"]);
  expect([short.state, troublesOf(rig)]).toEqual([
    1,
    ["stopped: b has stopped after command 1: out of memory"],
  ]);
  isShort = false;
  rig.wait(4000);
  expect([rig.heard(), short.state, troublesOf(rig)]).toEqual([["b has 101"], 111, []]);
});

test.each(["ignores", "throws"] as const)(
  "an old reducer that %s stops at a new command, even once its submitter is dead",
  (kind) => {
    const rig = settledRig();
    const a = keep(rig.join("a"), { reducer: knows });
    feed(rig, a, 40);
    a.add(NEW);
    rig.settle();
    a.member.crash();
    let old = keep(rig.join("old"), { reducer: OLD[kind] });
    rig.wait(20_000);
    expect(old.add(1)).toBe(false);
    rig.settle();
    expect(rig.heard()).toEqual([
      "a has 80",
      "old disagrees: at command 41, this member gets another state",
      "old fails: disagrees",
    ]);
    expect([old.state, troublesOf(rig)]).toEqual([
      40,
      ["forked: old disagrees with a on command 41"],
    ]);
    old = reboot(rig, old, { reducer: knows });
    expect([old.state, troublesOf(rig)]).toEqual([80, []]);
  },
);

test("both sides of a disagreement are told, and the log is kept while it lasts", () => {
  const rig = settledRig();
  const old = keep(rig.join("old"), { reducer: OLD.ignores });
  const a = keep(rig.join("a"), { reducer: knows });
  feed(rig, a, 1);
  feed(rig, a, 1, NEW);
  expect(rig.heard()).toEqual([
    "old disagrees: at command 2, this member gets another state",
    "a disagrees: old has stopped at command 2",
  ]);
  feed(rig, a, 300);
  rig.wait(30_000);
  expect([summaryOf(rig).logged, a.state, rig.heard()]).toEqual([302, 302, []]);
  old.member.crash();
  rig.wait(11_000);
  expect(summaryOf(rig).logged).toBeLessThan(302);
});

test("a submitter that goes back to its old reducer cannot undo its own command", () => {
  const rig = settledRig();
  let a = keep(rig.join("a"), { reducer: knows });
  feed(rig, a, 1);
  feed(rig, a, 1, NEW);
  a = reboot(rig, a, { reducer: OLD.ignores });
  rig.wait(60_000);
  expect(rig.heard()).toEqual(["a disagrees: at command 2, this member gets another state"]);
  expect(reboot(rig, a, { reducer: knows }).state).toBe(2);
});

test("a submitter whose own result was an accident reads again, and the others go on", () => {
  const rig = settledRig();
  let isAiling = true;
  const a = keep(rig.join("a"), { reducer: (n: number, c: number) => (isAiling ? n : n + c) });
  const b = keep(rig.join("b"));
  feed(rig, a, 2, 5);
  isAiling = false;
  expect([a.state, b.state, troublesOf(rig)]).toEqual([
    0,
    0,
    ["forked: b disagrees with a on command 1"],
  ]);
  rig.wait(20_000);
  expect([a.state, b.state]).toEqual([10, 10]);
  expect(troublesOf(rig)).toEqual([expect.stringMatching(/^recovered: .* applied again/)]);
});

test("a submitter that comes late is not overruled by an old member that ignored its command", () => {
  const rig = settledRig();
  const old = keep(rig.join("old"), { reducer: OLD.ignores });
  const a = keep(rig.join("a"), { reducer: knows });
  feed(rig, old, 1);
  a.member.hears = false;
  a.add(NEW);
  rig.settle();
  a.member.cutOff();
  rig.wait(15_000);
  a.member.cutOff(false);
  rig.wait(15_000);
  expect(rig.heard()).toContain("a has 2");
  expect(troublesOf(rig)).toContain("forked: old disagrees with a on command 2");
});

test("unlike initial states are found before any command", () => {
  const rig = new Rig();
  keep(rig.join("a"));
  keep(rig.join("b"), { initial: 7 });
  rig.wait(2000);
  expect(rig.heard()).toEqual(
    ["a", "b"].map((id) => `${id} disagrees: the members' initial states differ`),
  );
  expect(troublesOf(rig)).toEqual(["forked: the initial states of a, b disagree"]);
});

test.each([3, 300])("an old version stops at a newer one's command, and after %i more", (count) => {
  const rig = settledRig();
  let old = keep(rig.join("old"), { reducer: OLD.ignores });
  const a = keep(rig.join("a"), { reducer: knows, version: 2 });
  feed(rig, old, 1);
  feed(rig, a, 1, NEW);
  feed(rig, a, count);
  rig.wait(10_000);
  expect(old.add(1)).toBe(false);
  rig.settle();
  expect(rig.heard()).toEqual([
    "old old version: at command 2, the log needs version 2",
    "old fails: old version",
  ]);
  expect([old.state, summaryOf(rig).readers[1].trouble]).toEqual([1, "old version"]);
  old = reboot(rig, old, { reducer: knows, version: 2 });
  expect([old.state, troublesOf(rig)]).toEqual([2 + count, []]);
});

test("with no listener, an error goes to the console", () => {
  const rig = new Rig();
  rig.join("old").counter();
  feed(rig, keep(rig.join("a"), { version: 2 }), 1);
  expect(rig.heard()).toEqual(["old warns n: old version: at command 1, the log needs version 2"]);
});

test("a member that is second to try a command, and differs, tells its app of no change twice", () => {
  const rig = settledRig();
  const [a, old, gone] = [knows, OLD.throws, knows].map((reducer, at) =>
    keep(rig.join("abc"[at]), { reducer }),
  );
  feed(rig, a, 2);
  gone.add(NEW);
  gone.member.hears = false;
  rig.wait(30_000);
  expect([a.state, old.state]).toEqual([4, 2]);
  expect(old.changes.filter((command) => command !== undefined)).toEqual([1, 1]);
});
