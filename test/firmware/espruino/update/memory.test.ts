import { expect, test } from "vitest";
import { moduleFiles } from "../../../../toolchain/install/board-files.js";
import { sign } from "../../../../toolchain/update/messages.js";
import { APP, appOnly, KEY } from "./files.js";
import { DESK, UpdatedBoard } from "./rig.js";

const MODULES = ["driftlock-group", "driftlock-outbox", "driftlock-pins", "driftlock-calendar"];
const holding = (name: string, count: number) =>
  APP(name, `var held=[];while(held.length<${count})held.push(held.length);`);

test("an ESP8266 whose app holds 1,100 variables takes a burst of messages, and an update", () => {
  const lamp = new UpdatedBoard(
    "ESP8266_4MB",
    { code: holding("old", 495), modules: MODULES },
    true,
  );
  const atRest = lamp.board.variablesInUse();
  expect(atRest).toBeGreaterThanOrEqual(1100);
  for (const kind of "QIQIQIQI")
    lamp.site.publish(DESK, sign(KEY, { kind, counter: 1, step: 0, fields: [] }));
  lamp.site.run(1000);
  const asked = lamp.board.variablesPeak! - atRest;
  expect(lamp.update(appOnly(holding("new", 495)), undefined, { steadyMs: 5000 })).toMatchObject({
    kind: "kept",
  });
  lamp.expectSettled();
  console.log(`At rest: ${atRest}. Asked: ${asked} more. Peak: ${lamp.board.variablesPeak}`);
});

test("the updater replaces every module of an ESP8266 with 200 variables to spare", () => {
  const lamp = new UpdatedBoard("ESP8266_4MB", { code: APP("old"), modules: MODULES }, true);
  const changed = moduleFiles(MODULES, false).map(({ name, text }) => ({ name, text: `${text};` }));
  expect(lamp.update(changed)).toMatchObject({ kind: "kept" });
  console.log(`Peak: ${lamp.board.variablesPeak}`);
  expect(lamp.board.variablesPeak).toBeLessThanOrEqual(1400);
});

/** It grows once it has synced, as a group does. */
const growing = (name: string, count: number) =>
  APP(name, `var held=[];setTimeout(function(){while(held.length<${count})held.push(0)},900);`);

test.each([
  [640, /flashed/],
  [680, /^u#$/],
  [710, /^u#$/],
])("no burst of questions uses up the memory of an app that holds %i values", (count, answer) => {
  const lamp = new UpdatedBoard(
    "ESP8266_4MB",
    { code: growing("old", count), modules: MODULES },
    true,
  );
  for (const kind of "QIQIQIQI")
    lamp.site.publish(DESK, sign(KEY, { kind, counter: 1, step: 0, fields: [] }));
  lamp.site.run(1000);
  expect([lamp.heard.at(-1), lamp.failures]).toEqual([expect.stringMatching(answer), []]);
});

test("an app that leaves no memory for an update is not installed by one, and says so once flashed", () => {
  const lamp = new UpdatedBoard();
  const old = lamp.appFiles();
  expect(lamp.update(appOnly(growing("new", 630)))).toEqual({ kind: "failed", cause: "no memory" });
  expect([lamp.appFiles(), lamp.failures]).toEqual([old, []]);

  const full = new UpdatedBoard("ESP8266_4MB", { code: growing("old", 680), modules: MODULES });
  expect(full.update(appOnly(APP("new")))).toEqual({ kind: "low memory", phase: "asking" });
});
