import { expect, test } from "vitest";
import { RESTART_NOTICE } from "../../../../firmware/core/wire.js";
import { isWell } from "../../../../gateway/http/health.js";
import { Fleet } from "../../../../gateway/services/fleet/fleet.js";
import { TimeService } from "../../../../gateway/services/time-service.js";
import { eventually, startRig } from "../../rig.js";
import { withoutThreads } from "../../stand-ins.js";
import { request } from "../../wire-samples.js";

/** "lamp" is running its first boot. Times are in minutes. */
function startLamp() {
  const [fleet, time] = [new Fleet(), new TimeService()];
  const at = (minute: number) => ({
    era: 1,
    timeMs: minute * 60_000,
    monotonicMs: minute * 60_000,
  });
  let sequence = 0;
  const ask = (minute: number, boot: number) =>
    fleet.recordExchange(
      "lamp",
      time.answer(request({ boot, sequence: ++sequence }), at(minute), () => at(minute)),
    );
  const leave = (minute: number, payload: string) => fleet.recordLeave("lamp", payload, at(minute));
  function kindsAt(minute: number) {
    fleet.sweep(minute * 60_000);
    return fleet.diagnoses.list(true).map(({ kind }) => kind);
  }
  ask(1, 1);
  return { fleet, ask, leave, kindsAt, row: fleet.row("lamp") };
}

test("a reboot is a warning for ten minutes, and a first boot is none", () => {
  const { fleet, ask, leave, kindsAt, row } = startLamp();
  expect(kindsAt(1)).toEqual([]);
  leave(2, "1,1");
  ask(2, 2);
  expect([row.reboots, row.rebootedMs, isWell(row)]).toEqual([1, 120_000, true]);
  expect(kindsAt(11.9)).toEqual(["rebooted"]);
  fleet.takeChanges();
  expect(kindsAt(12)).toEqual([]);
  expect(fleet.takeChanges().rows).toMatchObject([{ reboots: 0, rebootedMs: null, diagnoses: [] }]);
});

test("three reboots are a loop, which is trouble until it has been quiet or is mended", () => {
  for (const isMended of [false, true]) {
    const { ask, leave, kindsAt, row } = startLamp();
    for (const boot of [2, 3, 4]) ask(boot, boot);
    expect([isWell(row), kindsAt(4)]).toEqual([false, ["boot-loop"]]);
    if (isMended) leave(5, RESTART_NOTICE);
    expect(kindsAt(13)).toEqual(isMended ? [] : ["boot-loop"]);
    expect(kindsAt(14)).toEqual([]);
  }
});

test.each([
  ["a sleep", "1,1,30000"],
  ["a goodbye with no time of return", "1,1,0"],
  ["a notice of a restart", RESTART_NOTICE],
])("%s excuses one boot, and no more", (_, payload) => {
  const { ask, leave, kindsAt } = startLamp();
  leave(2, payload);
  leave(2, "1,1");
  ask(3, 2);
  expect(kindsAt(3)).toEqual([]);
  ask(4, 3);
  expect(kindsAt(4)).toEqual(["rebooted"]);
});

test.each(["1,1,0", RESTART_NOTICE])(
  "%s excuses no boot long after the board went on",
  (payload) => {
    const { ask, leave, kindsAt } = startLamp();
    leave(2, payload);
    ask(3, 1);
    ask(13, 2);
    expect(kindsAt(13)).toEqual(["rebooted"]);
  },
);

test("two boards with one id are not called a reboot", () => {
  const { ask, kindsAt } = startLamp();
  for (const boot of [2, 1, 2, 1, 2, 1]) ask(2, boot);
  expect(kindsAt(2)).toEqual(["shared-id"]);
});

test("through the broker, an update and its rollback are no alarm, and a crash after one is", async () => {
  withoutThreads();
  const rig = await startRig();
  const lamp = await rig.login("lamp");
  const say = (state: string) =>
    lamp.client.publish("driftlock/app/lamp", `u${"0".repeat(40)}s,7,0,7,${state},`);
  const boot = (boot: number) => lamp.ask(request({ boot }));
  await boot(1);
  say("working");
  await boot(2);
  await boot(3);
  say("failed");
  say("working");
  await boot(4);
  say("kept");
  expect(await rig.rows()).toMatchObject([{ reboots: 0 }]);
  await boot(5);
  await eventually(async () => expect(await rig.rows()).toMatchObject([{ reboots: 1 }]));
});
