import { readdirSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { backUp } from "../../../../gateway/backup/backup.js";
import { restore } from "../../../../gateway/backup/restore.js";
import { BUILDS_MAX, describeError, keepBuild } from "../../../../gateway/data-folder/builds.js";
import { issueCredentials } from "../../../../gateway/data-folder/credentials.js";
import { isWell } from "../../../../gateway/http/health.js";
import { parseReport, withoutText } from "../../../../gateway/services/fleet/app-report.js";
import { Fleet } from "../../../../gateway/services/fleet/fleet.js";
import { TimeService } from "../../../../gateway/services/time-service.js";
import { eventually, scratchFolder, startRig } from "../../rig.js";
import { withoutThreads } from "../../stand-ins.js";
import { request } from "../../wire-samples.js";

const [A, B] = ["aaaaaaaa", "bbbbbbbb"];
/** The built app's first line is a helper's, and its second is the user's twelfth. */
const MAP = JSON.stringify({ version: 3, sources: ["app.js"], names: [], mappings: "A;AAWI" });

/** Times are in seconds. */
function startLamp(fleet = new Fleet()) {
  const at = (s: number) => ({ era: 1, timeMs: s * 1000, monotonicMs: s * 1000 });
  return {
    fleet,
    ask(s: number, boot: number, sequence = 1) {
      const payload = request({ boot, sequence, answered: sequence - 1 });
      fleet.recordExchange("lamp", new TimeService().answer(payload, at(s), () => at(s))!);
    },
    report: (s: number, text: string) => fleet.recordReport("lamp", parseReport(text)!, at(s)),
    leave: (s: number, text: string) => fleet.recordLeave("lamp", text, at(s)),
    row: () => fleet.row("lamp")!,
    isThrowingAt(s: number) {
      fleet.sweep(s * 1000);
      return fleet.row("lamp")!.diagnoses.includes("throwing");
    },
  };
}

test("errors add up over one build's boots, each once, also through a restart of the gateway", () => {
  const before = startLamp();
  before.ask(1, 1);
  for (const count of [2, 3, 3, 2]) before.report(2, `r1,1,${A},${count},0,0,,boom`);
  before.ask(3, 2);
  before.report(3, `r1,1,${A},9,0,0,,late`);
  before.report(4, `r1,2,${A},1,500,0,,Error: new`);
  const expected = { app: A, appErrors: 4, lastError: "Error: new", lastErrorMs: 3500 };
  expect(before.row()).toMatchObject(expected);

  const after = startLamp();
  after.fleet.restore([structuredClone(before.row())], { timeMs: 5000, monotonicMs: 5000 });
  after.ask(6, 2, 9);
  expect(after.fleet.apps.takeIdsToAsk()).toEqual(["lamp"]);
  after.report(6, `r1,2,${A},1,2500,0,,Error: new`);
  expect([after.row(), isWell(after.row())]).toMatchObject([expected, false]);

  after.ask(7, 3);
  after.report(7, `r1,3,${B},0`);
  expect(after.row()).toMatchObject({ app: B, appErrors: 0, lastError: null });
});

test.each([
  ["a minute", "0,0", undefined, [true, false]],
  ["what is left of it after an outage", "59000,0", undefined, [false, false]],
  ["the whole boot, if it cut the start short", "0,1", undefined, [true, true]],
  ["a whole sleep", "0,0", "1,1,3600000", [true, true]],
])("an error counts as throwing for %s, and a new boot ends that", (_, fields, leave, wanted) => {
  const lamp = startLamp();
  lamp.ask(0, 1);
  lamp.report(0, `r1,1,${A},1,${fields},,boom`);
  if (leave) lamp.leave(1, leave);
  expect([lamp.isThrowingAt(59), lamp.isThrowingAt(61)]).toEqual(wanted);
  lamp.ask(62, 2);
  expect([lamp.isThrowingAt(62), lamp.row().appErrors]).toEqual([false, 1]);
});

test("a report that comes before its boot is believed waits for it", () => {
  const lamp = startLamp();
  lamp.report(0, `r1,1,${A},0`);
  lamp.ask(0, 1);
  lamp.ask(1, 1, 2);
  expect([lamp.row().app, lamp.fleet.apps.takeIdsToAsk()]).toEqual([A, []]);
});

test("a client that never reports is asked twice, and shows no build of the board before it", () => {
  const lamp = startLamp();
  lamp.ask(0, 1);
  lamp.report(0, `r1,1,${A},1,0,0,,boom`);
  for (let sequence = 1; sequence < 9; sequence++) lamp.ask(sequence, 2, sequence);
  expect(lamp.fleet.apps.takeIdsToAsk()).toEqual(["lamp", "lamp"]);
  expect(lamp.row()).toMatchObject({ app: null, appErrors: null, lastError: null });
});

test("a malformed report is none, and a text is one printable line", () => {
  const bad = ["", "r2,1,,0", "r1,1,../../ab,0", "r1,1,,1", "r1,1,,0,0,0,,x", "r1,1,,1,0,0,x,y"];
  expect(bad.map(parseReport)).toEqual(bad.map(() => undefined));
  expect(parseReport("r1,1,,1,0,0,,a\n\x1b[2J,b")?.lastError?.text).toBe("a  [2J,b");
  expect(withoutText("hunter2:1:1: TypeError", null)).toBe("Error");
});

test("the operator sees an error's line and text, and other logins its line and type", async () => {
  withoutThreads();
  const rig = await startRig();
  await keepBuild(rig.dataDir, { id: A, sourceMap: MAP });
  const [lamp, other] = await Promise.all([rig.login("lamp"), rig.login("other")]);
  await other.client.subscribeAsync("driftlock/status/lamp");
  await lamp.client.subscribeAsync(["driftlock/time/lamp", "driftlock/desk/lamp"]);
  await lamp.ask(request({ boot: 1, sequence: 5, answered: 4 }));
  await eventually(() => expect(lamp.inbox.at(-1)?.text).toBe("?"));
  lamp.client.publish("driftlock/app/lamp", `r1,1,${A},3,0,0,1:1 2:1,TypeError: hunter2`);

  const seen = () => JSON.parse(other.inbox.at(-1)!.text);
  await eventually(() => expect(seen().lastError).toBe("app.js:12:5: TypeError"));
  expect(JSON.stringify(other.inbox)).not.toContain("hunter2");
  expect(await rig.rows()).toMatchObject([{ lastError: "app.js:12:5: TypeError: hunter2" }]);
  expect(await rig.metrics()).toMatch(/node_app_errors_total{id="lamp"} 3\n[^]*"lamp"} 1\n/);
});

test("source maps are pruned, outlast a backup, and hide no error when they are damaged", async () => {
  const [dataDir, restored, backups] = [scratchFolder(), scratchFolder(), scratchFolder()];
  const describe = (folder: string) => describeError(folder, parseReport(`r1,1,${A},1,0,0,2:1,x`));
  issueCredentials(dataDir, "lamp");
  await keepBuild(dataDir, { id: A, sourceMap: MAP });
  await backUp(dataDir, join(backups, "one"));
  await restore(restored, join(backups, "one"));
  expect(describe(restored)).toBe("app.js:12:5: x");

  const pathOf = (id: string | number) => join(dataDir, "builds", `${id}.json`);
  for (let index = 1; index < BUILDS_MAX; index++) writeFileSync(pathOf(index), "");
  utimesSync(pathOf(7), 1, 1);
  await keepBuild(dataDir, { id: B, sourceMap: MAP });
  const kept = readdirSync(join(dataDir, "builds"));
  expect([kept.length, kept.includes("7.json")]).toEqual([BUILDS_MAX, false]);

  writeFileSync(pathOf(A), "{");
  expect(describe(dataDir)).toBe("driftlock.app:2:1: x");
});
