/** One replica's trouble touches nothing else, and has a way out. */
import { expect, onTestFinished, test } from "vitest";
import { values } from "../../../../firmware/core/values/host.js";
import {
  HELD_BYTES_PER_LOGIN_MAX,
  STORED_BYTES_PER_LOGIN_MAX,
} from "../../../../gateway/services/witness/replica-ledger.js";
import { LOGGED_MAX } from "../../../../gateway/services/witness/replica-log.js";
import { Rig } from "../group/rig.js";
import { feed, keep, reboot, SETTLING_MS, summaryOf, troublesOf } from "./keeper.js";

const LIST = {
  initial: [],
  reducer: (list: string[], item: string) => (item === "" ? list.slice(1) : [...list, item]),
};

function limitStates(sizeMax: number) {
  const before = values.stateBytesMax;
  values.stateBytesMax = sizeMax;
  const undo = () => void (values.stateBytesMax = before);
  onTestFinished(undo);
  return undo;
}

/** Logs commands as a horizon would, without the cost of a member. */
function stuff(rig: Rig, name: string, count: number, text: string) {
  for (let sequence = 1; sequence <= count; sequence++) {
    rig.group.replicas.append({ id: "a", boot: 9, sequence, stamp: 1, name, payload: [1, text] });
  }
}

test("a state stops growing at the limit, its owner is told at half, and it can still shrink", () => {
  limitStates(1000);
  const rig = new Rig();
  const [a, b] = [keep(rig.join("a"), LIST), keep(rig.join("b"), LIST)];
  const item = "x".repeat(81);
  feed(rig, a, 5, item);
  expect(rig.heard()).toEqual(["a warns n: state over half of its limit: 501 of 1000"]);
  rig.wait(11_000);
  expect(troublesOf(rig)).toEqual(["near-limit: its state takes 501 of 1000 bytes"]);
  feed(rig, a, 4, item);
  a.add(item);
  keep(a.member, { name: "other" }).add(1);
  a.member.lock();
  rig.settle();
  expect(rig.heard().sort()).toEqual([
    "a fails: state too large",
    "a has 1",
    "a holds pump",
    "a warns n: state too large: 1001 of 1000",
  ]);
  feed(rig, a, 1, "");
  expect([a.state, b.state]).toEqual([Array(8).fill(item), Array(8).fill(item)]);
});

test("a command that is too large even to be tried is rejected, and blocks nothing", () => {
  limitStates(400);
  const rig = new Rig();
  const reducer = (state: string, item: string) => {
    if (item.length > 600) throw new RangeError("out of memory");
    return state + item;
  };
  const a = keep(rig.join("a"), { initial: "", reducer });
  for (const item of ["x".repeat(650), "y"]) a.add(item);
  rig.wait(1000);
  expect(rig.heard()).toEqual(["a fails: state too large", 'a has "y"']);
});

test("a passing shortage decides no command, even with a full state", () => {
  limitStates(400);
  const rig = new Rig();
  let isShort = true;
  const reducer = (_: string, next: string) => {
    if (isShort) throw new RangeError("out of memory");
    return next;
  };
  keep(rig.join("a"), { initial: "x".repeat(398), reducer }).add("short");
  rig.wait(30_000);
  isShort = false;
  rig.wait(4000);
  expect(rig.heard()).toEqual([expect.stringMatching(/^a out of memory/), 'a has "short"']);
});

test("the limit is that of the smallest member, even while it sleeps", () => {
  const rig = new Rig();
  const undo = limitStates(300);
  const small = keep(rig.join("small"), LIST);
  feed(rig, small, 1, "x");
  small.member.close();
  rig.settle();
  undo();
  rig.restartGateway();
  keep(rig.join("large"), LIST).add("x".repeat(400));
  rig.wait(1000);
  expect(rig.heard()).toContain("large fails: state too large");
});

test("the 65th name is served like the first, and replicas at rest cost no messages", () => {
  const rig = new Rig();
  const a = rig.join("a");
  rig.wait(SETTLING_MS);
  for (let batch = 1; batch < 65; batch++) feed(rig, keep(a, { name: `batch${batch}` }), 1);
  const last = keep(a);
  feed(rig, last, 300);
  expect([last.state, summaryOf(rig).logged < 70]).toEqual([300, true]);
  const before = rig.everSent.length;
  rig.wait(10_000);
  expect(rig.everSent.length - before).toBeLessThan(20);
});

test("a full log refuses its own replica's commands only, until it is reset", () => {
  const rig = new Rig();
  const [b] = rig.seat("b");
  stuff(rig, "n", LOGGED_MAX / 2, "1");
  expect(troublesOf(rig)).toEqual(["near-limit: its log is over half full"]);
  stuff(rig, "n", LOGGED_MAX / 2, "1");
  expect(troublesOf(rig)).toEqual(["full: its log is full, so commands are refused"]);
  const command = { id: "b", boot: 1, sequence: 1, stamp: 1, name: "n", payload: [1, "1"] };
  expect(rig.group.replicas.take(command, rig.nowMs)).toBe("log full");
  keep(b, { name: "other" }).add(1);
  b.lock();
  rig.settle();
  rig.witness.resetReplica("g", "n", rig.nowMs);
  keep(b).add(2);
  rig.settle();
  expect(rig.heard().sort()).toEqual(["b has 1", "b has 2", "b holds pump"]);
  expect(rig.disk.size).toBeLessThan(20);
});

test("a login's share of the disk is bounded, across restarts, and is no other login's loss", () => {
  const rig = new Rig();
  const [a, b] = rig.seat("a", "b");
  stuff(rig, "hoard", 32, JSON.stringify("x".repeat(STORED_BYTES_PER_LOGIN_MAX / 32)));
  rig.wait(1000);
  rig.restartGateway();
  const onA = keep(a);
  onA.add(1);
  keep(b).add(2);
  rig.wait(5000);
  rig.witness.resetReplica("g", "hoard", rig.nowMs);
  onA.add(3);
  rig.wait(1000);
  expect(rig.heard()).toEqual(["a fails: log full", "b has 2", "a has 5"]);
});

test("a state that comes back from a member needs room in its share too", () => {
  const rig = new Rig();
  const a = keep(rig.seat("a")[0]);
  stuff(rig, "hoard", 32, JSON.stringify("x".repeat(STORED_BYTES_PER_LOGIN_MAX / 32)));
  rig.wait(1000);
  const backup = new Map(rig.disk);
  feed(rig, keep(rig.join("b")), 2);
  rig.members.pop();
  rig.restore(backup, "restored");
  rig.wait(15_000);
  expect([a.state, rig.heard()]).toEqual([0, [expect.stringContaining("commands lost: 1 to 2")]]);
});

test("replicas that are not stored take only their login's share of the memory, and say so", () => {
  const rig = new Rig();
  const [a, b] = rig.seat("a", "b");
  const piece = "x".repeat(8000);
  for (let at = 0; at < 2000; at++) {
    const report = [`n${at}`, 0, 1, 100, "", 0, 0, 0, 0, -1, 0, 0, 0, piece, 100];
    rig.witness.receive("a", JSON.stringify([2, "g", 1, 1, ...report]), 0);
  }
  const held = rig.group.replicas.summaries(0);
  expect(held.length * piece.length).toBeLessThan(HELD_BYTES_PER_LOGIN_MAX);
  expect(held[0].troubles[0].text).toBe("a has used up its share of the gateway's memory");
  const refused = keep(a);
  keep(b, { name: "other" }).add(1);
  rig.wait(5000);
  expect(rig.heard()).toEqual([expect.stringContaining("a out of memory: this login"), "b has 1"]);
  reboot(rig, refused).add(2);
  rig.wait(5000);
  expect(rig.heard()).toEqual(["a has 2"]);
});

test("an export is whole, and after a reset members start again from their initial state", () => {
  const rig = new Rig();
  const [a, away] = [keep(rig.join("a")), keep(rig.join("away"))];
  rig.wait(SETTLING_MS);
  feed(rig, a, 35);
  rig.wait(4000);
  const { state, commands, value } = rig.group.replicas.exportOf("n");
  expect([state, commands.map(({ command }) => command), value]).toEqual([
    32,
    [1, 1, 1],
    { position: 35, state: 35 },
  ]);
  away.member.cutOff();
  expect(["n", "none"].map((name) => rig.witness.resetReplica("g", name, rig.nowMs))).toEqual([
    true,
    false,
  ]);
  rig.wait(11_000);
  a.add(2);
  rig.settle();
  rig.restartGateway();
  away.member.cutOff(false);
  rig.wait(8000);
  const told = "reset: by the operator, after command 35";
  expect(rig.heard()).toEqual([`a ${told}`, "a has 2", `away ${told}`]);
  expect([away.state, reboot(rig, a).state, rig.heard()]).toEqual([2, 2, []]);
});

test.each([
  ["n"],
  ["n", 0, 1, 100, "", 0, 0, 0, 0, -1, 0, 0, 0, "", 0],
  ["no name", 0, 1, 100, "", 0, 0, 0, 0, -1, 0, 0, 0, "", 100],
  ["n", 0, 1, 100, "", 5, 0, 0, 0, -1, 0, 0, 0, "", 100],
  ["n", 0, 1, 100, "epoch", 5, 0, 0, 0, -1, 0, 0, 0, "", 100],
  ["n", 0, 1, 100, "", 0, 0, 0, 0, -1, 0, 0, 0, "é", 100],
])("a malformed report is counted: %j", (...fields) => {
  const rig = new Rig();
  rig.seat("a");
  rig.witness.receive("a", JSON.stringify([2, "g", 1, 1, ...fields]), 0);
  expect([rig.witness.counts.malformed, summaryOf(rig)]).toEqual([1, undefined]);
});
