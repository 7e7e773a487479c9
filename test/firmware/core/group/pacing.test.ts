import { expect, test } from "vitest";
import { NOTE, NOTES_CHANNEL } from "../../../../firmware/core/group/wire.js";
import { type Member, type Packet, Rig } from "./rig.js";

/** What waits in the socket of a member that is too busy to read it. */
function stall(member: Member) {
  const { take } = member;
  const waiting: string[] = [];
  member.take = (text) => waiting.push(text);
  const resume = () => {
    member.take = take;
    return waiting.splice(0);
  };
  return { waiting, resume };
}

const channelOf = (text: string): number => JSON.parse(text)[3];

function sentDuring(rig: Rig, act: () => void): Packet[] {
  const { length } = rig.everSent;
  act();
  rig.settle();
  return rig.everSent.slice(length);
}

test("a member that is behind is asked once, however many operations wait for it", () => {
  const rig = new Rig();
  const [a, slow] = rig.seat("a", "slow");
  const { waiting, resume } = stall(slow);
  for (let count = 0; count < 20; count++) a.lock(`lock${count}`);
  rig.settle();
  expect(waiting).toHaveLength(1);
  const sent = sentDuring(rig, () => resume().forEach(slow.take));
  expect(sent.filter(({ id, way }) => id === "slow" && way === "up")).toHaveLength(2);
  expect(a.grants).toHaveLength(20);
});

test("an operation is not sent again for each message that was ahead of its answer", () => {
  const rig = new Rig();
  const [a, slow] = rig.seat("a", "slow");
  const { resume } = stall(slow);
  a.lock("bus");
  rig.wait(4500);
  slow.lock();
  rig.settle();
  const backlog = resume();
  expect(backlog.length).toBeGreaterThan(3);
  for (const text of backlog.slice(0, -1))
    expect(sentDuring(rig, () => slow.take(text))).toEqual([]);
});

test("a replica's answer is sent again when it was lost, and not while it waits its turn", () => {
  const rig = new Rig();
  const [a, slow] = rig.seat("a", "slow");
  const counters = [a.counter(), slow.counter()];
  rig.settle();
  const { take } = slow;
  slow.take = (text) => channelOf(text) === 0 && take(text);
  counters[0].add(1);
  rig.settle();
  slow.take = take;
  const { waiting, resume } = stall(slow);
  rig.wait(7000);
  expect(waiting.filter((text) => channelOf(text) !== 0)).toEqual([]);
  resume().forEach(take);
  rig.wait(2500);
  expect(counters[1].state).toBe(1);
});

test("a repeated cursor brings no second batch of notes", () => {
  const rig = new Rig();
  const [a] = rig.seat("a");
  const link = a.group.makeLink();
  link.offer({ kind: NOTE, subject: "note", payload: "[0]" });
  rig.settle();
  const ask = () => sentDuring(rig, () => link.sendOn(NOTES_CHANNEL, [0])).length - 1;
  expect([ask(), ask(), ask()]).toEqual([1, 0, 0]);
  rig.wait(4500);
  expect(ask()).toBe(1);
});

test("no message of the seat causes another when it comes again", () => {
  const rig = new Rig();
  const members = rig.seat("a", "b", "c");
  for (const member of members) {
    member.lock();
    member.counter().add(1);
    rig.wait(1500);
  }
  const earlier = rig.everSent.filter(({ text }) => channelOf(text) === 0);
  expect(earlier.length).toBeGreaterThan(30);
  expect(sentDuring(rig, () => rig.inFlight.push(...earlier))).toEqual([]);
});

test("a contended lock passes on in four messages, however many members wait", () => {
  const rig = new Rig();
  const members = rig.seat(..."abcdefghijklmnop");
  for (const member of members) member.lock();
  rig.wait(1100);
  const sent = sentDuring(rig, () => {
    members[0].grants[0].release();
    members[0].lock();
  });
  expect(sent.map(({ way, id }) => `${way} ${id}`)).toEqual(["up a", "down a", "down b", "up b"]);
  expect(members[1].grants).toHaveLength(1);
});

test.each([
  [10, ["up", "down"]],
  [100, ["up"]],
])("a member that answers in %i ms has the traffic %j", (delayMs, ways) => {
  const rig = new Rig();
  const [a, b] = rig.seat("a", "b");
  const { resume } = stall(b);
  a.lock();
  rig.wait(delayMs);
  const sent = sentDuring(rig, () => resume().forEach(b.take));
  expect(sent.filter(({ id }) => id === "b").map(({ way }) => way)).toEqual(ways);
});
