import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { buildApp } from "../../../toolchain/app/espruino/app.js";
import { interpreter as interpreterPath } from "../../sim/boards/interpreter/engines.js";
import { CONNECT, run } from "../../sim/run.js";
import { describeOnEspruino, temporaryFolder } from "../../support/espruino.js";

const MINUTE_MS = 60_000;
const SAYS_UP = 'clock.on("connect", function () { print("up"); });';
const SAYS_STALLS = `var lastS = getTime();
  setInterval(function () {
    if (getTime() - lastS > 6) print("stalled");
    lastS = getTime();
  }, 5000);`;
const WATCHED = `${CONNECT} ${SAYS_UP} ${SAYS_STALLS}`;
const BY_NAME = WATCHED.replace("connect()", 'connect({ broker: "mqtt://hub:1883" })');
const OUTAGE = { at: "30s", kind: "half-open", for: "3min", node: "a" };

function appFile(code: string) {
  return join(temporaryFolder({ "app.js": code }), "app.js");
}

function sleeper(sleepMs: number) {
  return appFile(`print("start"); ${CONNECT}
    clock.on("sync", function () {
      clock.close({ sleepMs: ${sleepMs} }, function () { ESP32.deepSleep(${sleepMs * 1000}); });
    });`);
}

function onEngine(interpreter?: string) {
  async function printedAt(written: Parameters<typeof run>[0]) {
    const { violations, log } = await run({ ...written, interpreter });
    expect(violations).toEqual([]);
    const lines = log.filter((each) => each.node === "a" && each.text && !each.firmware);
    return { texts: lines.map(({ text }) => text), timesMs: lines.map(({ atMs }) => atMs) };
  }

  test.each([
    [false, "none"],
    [true, "ps-poll"],
  ])("with Bluetooth %s a C3 gets time, and its power saving is %s", async (bluetooth, mode) => {
    const code = `${CONNECT}
      clock.on("sync", function () { print(require("Wifi").getStatus().powersave); });`;
    const { texts } = await printedAt({ nodes: [{ board: "ESP32C3", bluetooth, code }] });
    expect(texts).toEqual([mode]);
  });

  test.each([
    ["the same settings", {}, ["up sim ", "up sim "]],
    ["another name", { ssid: "new" }, ["up sim ", "joined", "up new "]],
    ["another password", { wifiPassword: "new" }, ["up sim ", "joined", "up sim new"]],
  ])("an ESP32 that is loaded again with %s connects at once", async (_, settings, lines) => {
    const code = `var isAgain = require("Storage").read("again"), wifi = require("Wifi");
      var clock = require("driftlock").connect(isAgain ? ${JSON.stringify(settings)} : {});
      if (isAgain) wifi.on("connected", function () { print("joined"); });
      clock.on("connect", function () {
        print("up", wifi.getDetails().ssid, wifi.getDetails().password);
        if (!isAgain) { require("Storage").write("again", "1"); load(); }
      });`;
    expect((await printedAt({ duration: "2s", nodes: [{ code }] })).texts).toEqual(lines);
  });

  test.each([
    ["an ESP32", { nodes: [{ code: WATCHED }] }],
    ["a C3", { nodes: [{ board: "ESP32C3", code: WATCHED }] }],
    ["a C3 that is given a name", { nodes: [{ board: "ESP32C3", code: BY_NAME }] }],
    ["a peer, whose broker only answers pings,", { sync: "peer", nodes: [{ code: WATCHED }, {}] }],
  ])("the app of %s goes on while the broker is silent", async (_, scenario) => {
    const { texts, timesMs } = await printedAt({ duration: "4min", faults: [OUTAGE], ...scenario });
    expect(texts).toEqual(["up", "up"]);
    expect(timesMs[1]).toBeLessThan(225_000);
  });

  test.each([
    ["its address", WATCHED],
    ["a name", BY_NAME],
  ])("a C3 that is given %s and reboots during the silence stops once", async (_, code) => {
    const { texts } = await printedAt({
      duration: "4min",
      nodes: [{ board: "ESP32C3", code }],
      faults: [OUTAGE, { at: "40s", kind: "reboot" }],
    });
    expect(texts).toEqual(["up", "stalled", "up"]);
  });

  test("a C3 whose broker answers nothing runs between its attempts", async () => {
    const nodes = [{ board: "ESP32C3", code: WATCHED }, {}];
    const { texts, timesMs } = await printedAt({
      duration: "5min",
      sync: "peer",
      nodes,
      faults: [OUTAGE],
    });
    expect(texts.join()).toMatch(/^up(,stalled){3,4},up$/);
    expect(timesMs[2] - timesMs[1]).toBeGreaterThan(47_000);
  });

  test("an app that sleeps for an hour starts hourly", async () => {
    const { timesMs } = await printedAt({ duration: "150min", nodes: [{ app: sleeper(3.6e6) }] });
    // The sleep oscillator is some percent off.
    expect(timesMs.map((atMs) => atMs / 3.6e6)).toEqual(
      [0, 1, 2].map((h) => expect.closeTo(h, 0.7)),
    );
  });

  test.each([
    [{ at: "10min", kind: "reboot" }, 10],
    [{ at: "40min", kind: "reboot" }, 40],
    [{ at: "40min", kind: "crash", for: "1min" }, 41],
  ])("%j in a long sleep starts the app at once", async (fault, minutes) => {
    const nodes = [{ app: sleeper(4 * 3.6e6) }];
    const { timesMs } = await printedAt({ duration: "2h", nodes, faults: [fault] });
    expect(timesMs.map((atMs) => Math.round(atMs / MINUTE_MS))).toEqual([0, minutes]);
  });
}

describe("on the emulated board", () => {
  onEngine();

  test("a board that starts while the broker is silent asks between its attempts", async () => {
    const faults = [{ ...OUTAGE, at: "0s", for: "35s" }];
    const { texts, log } = await run({ duration: "1min", nodes: [{ code: WATCHED }], faults });
    expect(texts).toEqual(["stalled", "up"]);
    expect(log.at(-1)?.atMs).toBeLessThan(38_000);
  });

  test.each(["ESP32", "ESP32C3"])(
    "an %s that no knock helps has a time within a minute, whenever the silence ends",
    async (board) => {
      for (let silentS = 2; silentS < 160; silentS += 7) {
        const { violations } = await run({
          duration: `${silentS + 62}s`,
          sync: "peer",
          seed: silentS,
          nodes: [{ board }, {}],
          faults: [{ ...OUTAGE, at: "0s", for: `${silentS}s` }],
        });
        expect(violations, `${silentS} s`).toEqual([]);
      }
    },
  );

  test("a board that cannot ask first says how long its app stood still", async () => {
    const nodes = [{ board: "ESP32C3" }, {}];
    const { log } = await run({ duration: "2min", sync: "peer", nodes, faults: [OUTAGE] });
    expect(log.map(({ text }) => text)).toContainEqual(
      expect.stringMatching(/^driftlock: the app stood still for 30 s, connecting to \S+$/),
    );
  });

  test("a host that no longer answers is not trusted at the next boot", async () => {
    const code = `${WATCHED} var store = require("Storage");
      store.write("driftlock.knock", "1," + store.readJSON("driftlock.json").broker.substr(7) + ",10.0.0.1");
      setTimeout(function () { print(store.read("driftlock.knock")); }, 30000);`;
    const nodes = [{ board: "ESP32C3", code }, {}];
    expect((await run({ duration: "31s", sync: "peer", nodes })).texts).toEqual([
      "up",
      "undefined",
    ]);
  });

  test("a host that once answered is tried blind only each hour", async () => {
    const faults = [{ ...OUTAGE, for: "150min" }];
    const { texts } = await run({ duration: "151min", nodes: [{ code: WATCHED }], faults });
    expect(texts).toEqual(["up", "stalled", "stalled", "up"]);
  });

  test("the gateway shows a board as asleep through the wakes of a long sleep", async () => {
    const code = `${CONNECT} clock.subscribe("driftlock/status/a", function (row) {
      print(JSON.parse(row).condition);
    });`;
    const { log } = await run({ duration: "150min", nodes: [{ app: sleeper(7.2e6) }, { code }] });
    const rows = log.filter(({ node, atMs }) => node === "b" && atMs > 5000);
    expect(rows[0].atMs).toBeGreaterThan(110 * MINUTE_MS);
    expect(rows.map(({ text }) => text)).not.toContain("overdue");
    expect(rows.at(-1)?.text).toBe("asleep");
  });

  test("a day's sleep takes one small file", async () => {
    const app = appFile(`var stats = require("Storage").getStats();
      print(stats.trashCount, stats.trashBytes); ESP32.deepSleep(86400e6);`);
    const { texts, log } = await run({ duration: "30h", nodes: [{ app }] });
    expect(texts).toEqual(["0 0", "1 76"]);
    expect(log[1].atMs / 86_400_000).toBeCloseTo(1, 1);
  });

  test("a sleep of more than a year is refused", async () => {
    const { violations } = await run({ nodes: [{ app: appFile("ESP32.deepSleep(Infinity);") }] });
    expect(violations).toMatchObject([{ message: expect.stringContaining("at most 366 days") }]);
  });

  test.each([
    ["var chip = global.ESP32; chip.deepSleep(1e6);", ["driftlock-sleep"]],
    ['require("ESP8266").deepSleep(1e6);', []],
    ["ESP32.reboot();", []],
  ])("%s is built with %j", async (code, modules) => {
    expect((await buildApp(appFile(code))).modules).toEqual(modules);
  });
});

describeOnEspruino("on the real interpreter", () => onEngine(interpreterPath));
