import { expect, test } from "vitest";
import { buildApp } from "../../../../toolchain/app/espruino/app.js";
import { describeOnEspruino, runEspruino, temporaryFolder } from "../../../support/espruino.js";

const APP = `function show(isSkipped, text) {
    if (!isSkipped) { print("not"); print("skipped"); }
    "a" === text && print("after if");
    try { text += ""; } catch (error) { print(error); }
    "ab".indexOf(text) === 0 && print("after catch");
  }
  show(getTime() > 0, "a");`;

const build = async () => (await buildApp(`${temporaryFolder({ "app.js": APP })}/app.js`)).code;

test("no built statement starts with a string straight after a block", async () => {
  expect(await build()).not.toContain('}"');
});

describeOnEspruino("on the real interpreter", () => {
  test("such a string keeps its text", async () => {
    expect(await runEspruino(await build())).toEqual(["after if", "after catch"]);
  });
});
