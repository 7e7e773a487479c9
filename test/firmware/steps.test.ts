/** The built modules' alarms across steps of the gateway's host, on each kind of board. */
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { interpreter as interpreterPath } from "../sim/boards/interpreter/engines.js";
import { AT_SPEED, run, START_MS } from "../sim/run.js";
import { describeOnEspruino, temporaryFolder } from "../support/espruino.js";

const PERIOD_MS = 5000;
const CUE_MS = START_MS + 300_000;

const APPS = {
  "app.js": `var clock = require("driftlock").connect();
    clock.every(${PERIOD_MS}, function (ms) { print(clock.now() - ms); });
    clock.at(${CUE_MS}, function () { print("stale"); }, { lateMsMax: 60000 });
    clock.at(${CUE_MS}, function () { print("cue"); }, { lateMsMax: 9000000 });
    try { clock.at(1, print, { lateMs: 1 }); } catch (error) { print("refused", error); }
    try { clock.close(5); } catch (error) { print("refused", error); }`,
  "app.lua": `local clock = require("driftlock").connect()
    clock.every(${PERIOD_MS}, function(ms) print(clock.now() - ms) end)
    clock.at(${CUE_MS}, function() print("stale") end, { lateMsMax = 60000 })
    clock.at(${CUE_MS}, function() print("cue") end, { lateMsMax = 9000000 })
    print("refused " .. select(2, pcall(clock.at, 1, print, { lateMs = 1 })))
    print("refused " .. select(2, pcall(clock.close, 5)))`,
};

function onBoard(board: string, app: string, interpreter?: string) {
  test("every keeps its pace, and at its limit, through steps, an outage and a reboot", async () => {
    const { log, violations } = await run({
      duration: "260s",
      interpreter,
      nodes: [{ board, app: join(temporaryFolder(APPS), app), link: "quiet", ...AT_SPEED }],
      faults: [
        { at: "20s", kind: "gateway-step", by: "-7201s" },
        { at: "60s", kind: "gateway-step", by: "14403s" },
        { at: "100s", kind: "outage", for: "30s" },
        { at: "110s", kind: "gateway-step", by: "-3s" },
        { at: "180s", kind: "gateway-step", by: "-400d" },
        { at: "230s", kind: "reboot" },
      ],
    });
    const lines = log.filter((each) => each.text && !each.firmware && each.atMs < 230_000);
    const ticks = lines.filter(({ text }) => !Number.isNaN(Number(text)));
    const gapsMs = ticks.slice(1).map(({ atMs }, at) => atMs - ticks[at].atMs);
    expect(violations).toEqual([]);
    expect(lines.filter((each) => !ticks.includes(each)).map(({ text }) => text)).toEqual([
      "refused driftlock: bad option lateMs",
      "refused driftlock: bad option 5",
      "cue",
    ]);
    expect(ticks.length).toBeGreaterThan(40);
    expect(Math.min(...gapsMs)).toBeGreaterThan(PERIOD_MS / 2);
    expect(Math.max(...gapsMs)).toBeLessThan(2 * PERIOD_MS);
    expect(Math.max(...ticks.map(({ text }) => Number(text)))).toBeLessThan(100);
  });
}

describe("on an emulated ESP8266", () => onBoard("ESP8266_4MB", "app.js"));
describe("on a NodeMCU", () => onBoard("NODEMCU_LUA", "app.lua"));
describeOnEspruino("on the real interpreter", () => onBoard("ESP32C3", "app.js", interpreterPath));
