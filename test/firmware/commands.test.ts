/** Commands that wait at the broker, for whole apps on simulated boards. */
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeOnEspruino, temporaryFolder } from "../support/espruino.js";
import { type Platform, runBuilt } from "./dated-run.js";

const ATTACH = `clock = require("driftlock").connect(); order = require("driftlock-order").attach(clock);`;
const withoutTimes = (lines: string[]) => lines.map((line) => line.replace(/^\S+ /, ""));

async function closeWithHeldCommands(platform: Platform): Promise<void> {
  const boss = `${ATTACH} var count = 0;
    setInterval(function () { if (count < 3) order.publish("command", ++count, { qos: 1 }); }, 9000);`;
  const js = `order.subscribe("command", function (count) { print(count); }, { causal: true });
    clock.on("sync", function () { clock.close({}, function () { ESP32.deepSleep(4e6); }); });`;
  const lua = `order.subscribe("command", function(count) print(count) end, { causal = true })
    clock.on("sync", function() clock.close({}, function() node.dsleep(4e6) end) end)`;
  const { lines, errors } = await runBuilt(
    platform,
    `${ATTACH} ${platform.board === "NODEMCU_LUA" ? lua : js}`,
    { duration: "40s" },
    [{ id: "boss", app: join(temporaryFolder({ "boss.js": boss }), "boss.js") }],
  );
  expect(errors).toEqual([]);
  expect(withoutTimes(lines)).toEqual(["1", "2", "3"]);
}

async function subscribeAfterBacklog(platform: Platform): Promise<void> {
  // Together they are more than either board holds for a later `subscribe`.
  const names = Array.from({ length: 25 }, (_, index) => `c${index}`);
  const inputs = names.map((name, index) => ({
    at: `${index === names.length - 1 ? 25_000 : 6000 + index}ms`,
    topic: "command",
    payload: name.padEnd(400),
    qos: 1,
  }));
  const { lines, errors } = await runBuilt(
    platform,
    `var clock = require("driftlock").connect();
    function take(text) { print(text.trim()); }
    clock.on("sync", function () { clock.subscribe("command", take); });`,
    { duration: "30s", inputs, faults: [{ kind: "crash", at: "5s", for: "3s" }] },
  );
  expect(errors).toEqual([]);
  expect(withoutTimes(lines)).toEqual(names);
}

const HELD = "a `causal` command whose cause came in an earlier wake is handled before the sleep";
const BACKLOG = "a long backlog that comes before `subscribe` arrives whole, and in order";

test.each(["ESP32", "NODEMCU_LUA"])(`${HELD}, on %s`, (board) => closeWithHeldCommands({ board }));
test(BACKLOG, () => subscribeAfterBacklog({ board: "ESP8266_4MB" }));

describeOnEspruino("on the interpreter", () => {
  const platform = { board: "ESP32", interpreter: process.env.ESPRUINO_BIN };
  test(HELD, () => closeWithHeldCommands(platform));
  test(BACKLOG, () => subscribeAfterBacklog(platform));
});
