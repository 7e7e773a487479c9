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
    { code: holding("old", 490), modules: MODULES },
    true,
  );
  const atRest = lamp.board.variablesInUse();
  expect(atRest).toBeGreaterThanOrEqual(1100);
  for (const kind of "QIQIQIQI")
    lamp.site.publish(DESK, sign(KEY, { kind, counter: 1, step: 0, fields: [] }));
  lamp.site.run(1000);
  const asked = lamp.board.variablesPeak! - atRest;
  expect(lamp.update(appOnly(holding("new", 490)), undefined, { steadyMs: 5000 })).toMatchObject({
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
