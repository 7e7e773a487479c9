/** The gateway's file goes back to a backup, or is lost, under running members. */
import { expect, test } from "vitest";
import { Rig } from "../group/rig.js";
import { feed, keep, reboot, SETTLING_MS, troublesOf } from "./keeper.js";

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
    expect([rebooted.state, b.state, rig.heard()]).toEqual([whole, whole, []]);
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
  expect(rig.heard().sort()).toEqual([`a ${loss}`, `b ${loss}`]);
  expect([b.state, troublesOf(rig)]).toEqual([rebooted.state, [`commands-lost: ${loss}`]]);
});

test("with no survivor, the apps and the operator are told that commands may be lost", () => {
  const { rig, a, b, backup } = lived();
  b.member.crash();
  rig.restore(backup, "restored");
  expect(reboot(rig, a, LIST).state).toEqual(items([5, "kept"]));
  rig.wait(2000);
  const loss = expect.stringContaining("commands lost: any that followed command 5");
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
