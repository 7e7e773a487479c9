import { expect, test } from "vitest";
import { temporaryFolder } from "../../../support/espruino.js";
import { run } from "../../run.js";

function runLua(code: string, duration = "1s") {
  const app = `${temporaryFolder({ "app.lua": code })}/app.lua`;
  return run({ duration, nodes: [{ board: "NODEMCU_LUA", app }] });
}

test.each([
  ["gpio.write(13, 1)", "has no pin 13. Its pins are 0-12"],
  ["gpio.read(16)", "has no pin 16"],
  ["gpio.mode(0, gpio.INT)", "pin 0 cannot be watched. These can: 1-12"],
  ['gpio.trig(0, "up", print)', "pin 0 cannot be watched"],
  ["node.dsleep(4 * 3600e6)", "3 hours"],
])("%s fails at its line", async (code, cause) => {
  const { violations } = await runLua(`\n${code}`);
  expect(violations[0].message).toMatch(new RegExp(`app.lua:2:.*NODEMCU_LUA.*${cause}`));
});

test("it wakes from its longest sleep", async () => {
  const { texts } = await runLua('print("up") node.dsleep(node.dsleepMax())', "4h");
  expect(texts).toEqual(["up", "up"]);
});
