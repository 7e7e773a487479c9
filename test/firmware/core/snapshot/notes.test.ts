/** Snapshots on real members and the real witness. */
import { expect, test } from "vitest";
import { NOTE, OPERATIONS_MAX } from "../../../../firmware/core/group/wire.js";
import { attachSnapshots } from "../../../../firmware/core/snapshot/snapshot.js";
import { type Member, Rig } from "../group/rig.js";

function attach(member: Member) {
  let received = 0;
  const snapshots = attachSnapshots(
    member.port,
    member.order,
    member.group,
    () => received,
    () => received++,
  );
  const tell = (error?: { reason: string }, cut?: { members: { state: unknown }[] }) =>
    member.say(error?.reason ?? `sees ${cut.members.map(({ state }) => state)}`);
  return { send: snapshots.send, collect: () => snapshots.collect(tell) };
}

test("a cut does not wait behind a holder that never releases", () => {
  const rig = new Rig();
  const [a, b] = [rig.join("a"), rig.join("b")];
  const [onA, onB] = [attach(a), attach(b)];
  a.lock();
  rig.settle();
  for (let count = 0; count < OPERATIONS_MAX; count++) b.lock();
  onB.send("a", 1);
  rig.wait(2000);
  onA.collect();
  rig.settle();
  expect(rig.heard()).toEqual(["a holds pump", "a sees 1,0"]);
});

test("notes outlive a restart until they are read, and then leave the disk", () => {
  const rig = new Rig();
  const [a, b] = [rig.join("a"), rig.join("b")];
  const [onA] = [attach(a), attach(b)];
  rig.wait(2000);
  b.cutOff();
  for (let count = 0; count < 3; count++) onA.send("b", count);
  rig.wait(1000);
  rig.restartGateway();
  rig.wait(3000);
  b.cutOff(false);
  onA.collect();
  rig.wait(3000);
  expect(rig.heard()).toEqual(["a sees 0,3"]);
  expect([...rig.disk.keys()].filter((key) => key.includes("/note/"))).toEqual([]);
});

test("a collector that is evicted meanwhile is interrupted", () => {
  const rig = new Rig();
  const [a, b] = [rig.join("a"), rig.join("b", { leaseMs: 60_000 })];
  const [onA] = [attach(a), attach(b)];
  rig.wait(12_000);
  b.cutOff();
  onA.collect();
  rig.settle();
  a.cutOff();
  rig.wait(11_000);
  a.cutOff(false);
  b.cutOff(false);
  rig.wait(14_000);
  expect(rig.heard()).toEqual(["a interrupted"]);
});

test("a collector gives no cut across a restore, which may have lost what others had read", () => {
  const rig = new Rig();
  const [a, b] = [rig.join("a"), rig.join("b")];
  const [onA, onB] = [attach(a), attach(b)];
  rig.wait(2000);
  b.cutOff();
  onA.collect();
  rig.settle();
  const backup = new Map(rig.disk);
  onA.send("b", 1);
  rig.settle();
  rig.restore(backup, "unknown");
  b.cutOff(false);
  rig.wait(5000);
  onB.collect();
  rig.wait(2000);
  expect(rig.heard()).toEqual(["a interrupted", "b sees 0,0"]);
});

test("the witness fills in a roll call, and logs no other kind of text under that name", () => {
  const rig = new Rig();
  rig.seat("a");
  rig.beat("x");
  for (const [at, text] of ['["x"]', '[3,["z"]]', "é"].entries()) {
    rig.settle();
    rig.beat("x", { operation: [at + 1, NOTE, "roll-call", text, 0] });
  }
  rig.settle();
  expect(rig.group.notes.logged.map(({ entry }) => entry[4])).toEqual(['[3,["a","x"]]']);
});
