/** The gateway's file goes back to a backup, or is lost, under running members. */
import { expect, test } from "vitest";
import { Rig } from "../group/rig.js";
import {
  doubtAfter,
  feed,
  keep,
  reboot,
  SETTLING_MS,
  summaryOf,
  toldBoth,
  troublesOf,
} from "./keeper.js";

const LIST = { initial: [], reducer: (list: unknown[], item: unknown) => [...list, item] };
const items = (...runs: [count: number, item: unknown][]) =>
  runs.flatMap(([count, item]) => Array(count).fill(item));

/** Two members, with 5 commands in the backup and 50 since. */
function lived({ restarts = 0 } = {}) {
  const rig = new Rig();
  const [a, b] = [keep(rig.join("a"), LIST), keep(rig.join("b"), LIST)];
  feed(rig, a, 5, "kept");
  const backup = new Map(rig.disk);
  for (let run = 0; run < restarts; run++) {
    feed(rig, b, 10, "since");
    rig.restartGateway();
    rig.wait(8000);
  }
  feed(rig, b, 50 - 10 * restarts, "since");
  return { rig, a, b, backup };
}

const ALL = items([5, "kept"], [50, "since"]);

test.each([
  ["a backup that is known for one", "restored", 0, false],
  ["a card's image, which nothing gives away", "whole", 0, false],
  ["a backup from three restarts ago", "restored", 3, false],
  ["a lost file", "unknown", 2, true],
] as const)("commands come back from the members after %s", (_, past, restarts, isLost) => {
  const { rig, a, b, backup } = lived({ restarts });
  rig.restore(isLost ? new Map() : backup, past);
  rig.wait(25_000);
  feed(rig, a, 1, "new");
  expect(rig.heard()).toEqual([]);
  expect(troublesOf(rig)).toEqual([`recovered: commands ${isLost ? 1 : 6} to 55 came back from a`]);
  b.member.crash();
  rig.restartGateway();
  expect(reboot(rig, a, LIST).state).toEqual([...ALL, "new"]);
});

test.each([false, true])(
  "commands taken before a survivor returns follow those that it brings (restart: %s)",
  (restarts) => {
    const { rig, a, b, backup } = lived();
    b.member.cutOff();
    rig.restore(backup, "whole");
    const rebooted = reboot(rig, a, LIST);
    feed(rig, rebooted, 60, "new");
    if (restarts) rig.restartGateway();
    b.member.cutOff(false);
    rig.wait(15_000);
    const whole = items([5, "kept"], [50, "since"], [60, "new"]);
    expect([rebooted.state, b.state]).toEqual([whole, whole]);
    expect(rig.heard().sort()).toEqual(toldBoth(doubtAfter(5)));
  },
);

test("the member that has read furthest counts, though it comes back last", () => {
  const { rig, a, b, backup } = lived();
  a.member.cutOff();
  rig.wait(11_000);
  feed(rig, b, 3, "last");
  b.member.cutOff();
  rig.restore(backup, "restored");
  a.member.cutOff(false);
  rig.wait(15_000);
  feed(rig, a, 1, "new");
  b.member.cutOff(false);
  rig.wait(15_000);
  const whole = [...ALL, ...items([3, "last"], [1, "new"])];
  expect([a.state, b.state, rig.heard()]).toEqual([whole, whole, []]);
  expect(troublesOf(rig)).toEqual([
    "recovered: commands 6 to 55 came back from a",
    "recovered: commands 56 to 58 came back from b",
  ]);
});

test("a survivor that comes too late is told, as are the others and the operator", () => {
  const { rig, a, b, backup } = lived();
  b.member.cutOff();
  rig.restore(backup, "whole");
  const rebooted = reboot(rig, a, LIST);
  rig.wait(SETTLING_MS);
  feed(rig, rebooted, 400, 0);
  b.member.cutOff(false);
  rig.wait(15_000);
  const loss = "commands lost: 6 to 55, which b had and the gateway's file does not";
  expect(rig.heard().sort()).toEqual(toldBoth(loss, doubtAfter(5)));
  expect(b.state).toEqual(rebooted.state);
  expect(troublesOf(rig)).toContain(`commands-lost: ${loss}`);
});

test("with no survivor, the apps and the operator are told that commands may be lost", () => {
  const { rig, a, b, backup } = lived();
  b.member.crash();
  rig.restore(backup, "restored");
  expect(reboot(rig, a, LIST).state).toEqual(items([5, "kept"]));
  rig.wait(2000);
  const loss = expect.stringContaining(
    "commands lost: any that followed command 5, if there were any",
  );
  expect([rig.heard(), troublesOf(rig)]).toEqual([[loss], [loss]]);
});

test.each([false, true])("a backup's pending command is applied once (restart: %s)", (restarts) => {
  const rig = new Rig();
  const [a, b] = [keep(rig.join("a"), LIST), keep(rig.join("b"), LIST)];
  rig.settle();
  b.member.cutOff();
  feed(rig, a, 1, "once");
  const backup = new Map(rig.disk);
  b.member.cutOff(false);
  rig.wait(5000);
  feed(rig, a, 1, "then");
  b.member.cutOff();
  rig.restore(backup, "restored");
  rig.wait(5000);
  if (restarts) rig.restartGateway();
  b.member.cutOff(false);
  rig.wait(25_000);
  expect([a.state, b.state, rig.heard()]).toEqual([["once", "then"], ["once", "then"], []]);
});

/** a has read 3 commands that b has not. */
function withLaggard(past: "restored" | "unknown") {
  const { rig, a, b, backup } = lived();
  b.member.cutOff();
  rig.wait(11_000);
  feed(rig, a, 3, "last");
  a.member.crash();
  rig.restore(backup, past);
  b.member.cutOff(false);
  rig.wait(15_000);
  expect([b.state, rig.heard()]).toEqual([ALL, []]);
  return { rig, a };
}

test.each(["restored", "unknown"] as const)(
  "a survivor does not stand for a member that has rebooted or stays away (%s)",
  (past) => {
    const rebooted = withLaggard(past);
    rebooted.rig.restartGateway();
    reboot(rebooted.rig, rebooted.a, LIST);
    expect(rebooted.rig.heard().sort()).toEqual(toldBoth(doubtAfter(55)));

    const { rig, a } = withLaggard(past);
    rig.wait(SETTLING_MS);
    expect(rig.heard()).toEqual([`b ${doubtAfter(55)}`]);
    rig.restartGateway();
    expect(troublesOf(rig)).toEqual([`commands-lost: ${doubtAfter(55)}`]);
    rig.nowMs += 3_600_000;
    reboot(rig, a, LIST);
    keep(rig.join("new"), LIST);
    rig.wait(1000);
    expect([rig.heard(), troublesOf(rig)]).toEqual([[`a ${doubtAfter(55)}`], []]);
  },
);

test("once all have come back, a power cut that reboots them is no loss", () => {
  const { rig, a, b, backup } = lived();
  rig.restore(backup, "restored");
  rig.wait(25_000);
  b.member.crash();
  rig.restartGateway("unknown");
  expect([reboot(rig, a, LIST).state, reboot(rig, b, LIST).state]).toEqual([ALL, ALL]);
  rig.wait(SETTLING_MS);
  expect(rig.heard()).toEqual([]);
});

test("a replica that the file lacks is in doubt only while it may be an old one", () => {
  const { rig, a, backup } = lived();
  const skip = (durationMs: number) => {
    rig.nowMs += durationMs;
    rig.wait(15_000);
  };
  const start = (member: typeof a.member, name: string) => {
    keep(member, { name });
    rig.wait(1000);
    return rig.heard();
  };
  rig.restore(backup, "restored");
  rig.wait(25_000);
  rig.restartGateway();
  expect(start(a.member, "soon")).toEqual([`a ${doubtAfter(0)}`]);
  skip(600_000);
  expect(start(a.member, "later")).toEqual([]);
  expect(start(rig.join("sleeper"), "own")).toEqual([`sleeper ${doubtAfter(0)}`]);
  skip(86_400_000);
  expect(start(rig.join("new"), "new")).toEqual([]);
});

test("a recovered state has the version of its commands, not of the member that brings it", () => {
  const { rig, a, b, backup } = lived();
  const upgraded = reboot(rig, a, { ...LIST, version: 2 });
  b.member.cutOff();
  rig.restore(backup, "restored");
  rig.wait(15_000);
  const old = keep(rig.join("old"), LIST);
  rig.wait(1000);
  expect([summaryOf(rig).version, old.state, upgraded.state]).toEqual([1, ALL, ALL]);
});

test.each(["restored", "unknown"] as const)(
  "a message from before a restore, delivered again, logs nothing twice: %s",
  (past) => {
    const { rig, a, b, backup } = lived();
    const old = rig.everSent.filter(({ way, id, text }) => {
      const [, , , channel, ...fields] = JSON.parse(text);
      return way === "up" && id === "b" && channel === 0 && fields.at(-1) !== 0;
    });
    rig.wait(1000);
    rig.restore(backup, past);
    for (const packet of old.slice(-3)) rig.post(packet);
    rig.wait(25_000);
    expect([a.state, b.state]).toEqual([ALL, ALL]);
  },
);
