/** In real time, over TCP, with the real gateway and Mosquitto. */
import { connectAsync } from "mqtt";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { Board } from "../../../sim/boards/espruino/board.js";
import { LiveBackend } from "../../../sim/live/live-backend.js";
import { LuaBoard } from "../../../sim/boards/nodemcu/lua-board.js";
import { Random } from "../../../sim/physics/random.js";
import { resolveScenario } from "../../../sim/scenario/resolve.js";
import { startMosquitto } from "../../gateway/outside/rig.js";
import { withoutThreads } from "../../gateway/stand-ins.js";
import { issueCredentials } from "../../../gateway/data-folder/credentials.js";
import { startSite } from "../client/site.js";
import { eventually } from "../../support/scratch.js";
import { ATTACH, CONNECT, luaApp, PROFILE, SETTINGS } from "./rig.js";

beforeEach(withoutThreads);

const TURNS = 10;
/** The log of all turns is over half of what a NodeMCU holds, which its submitters are told. */
const HALF_FULL = "driftlock: log: state over half of its limit";
const LUA_APP = `${ATTACH}
  local group = require("driftlock-group").join(order, "g")
  local log = group.replicate("log", { ids = json.list() }, function(state, id) table.insert(state.ids, id) end)
  log.on("change", function(state) print("state " .. json.toJson(state)) end)
  local function take(left)
    group.lock("bus", function(grant)
      print("enter " .. grant.token)
      log.submit(clock.id, function()
        print("leave") grant.release()
        if left > 1 then take(left - 1) end
      end)
    end)
  end
  take(${TURNS})`;
const JS_APP = `var clock = require("driftlock").connect();
  var group = require("driftlock-group").join(require("driftlock-order").attach(clock), "g");
  var log = group.replicate("log", { ids: [] }, function (state, id) { state.ids.push(id); });
  log.on("change", function (state) { console.log("state " + JSON.stringify(state)); });
  function take(left) {
    group.lock("bus", function (grant) {
      console.log("enter " + grant.token);
      log.submit(clock.id, function () {
        console.log("leave"); grant.release();
        if (left > 1) take(left - 1);
      });
    });
  }
  setTimeout(take, 1000, ${TURNS});`;

test("a Lua board keeps the gateway's time, and shares a lock and a replica with Espruino boards", async () => {
  const { gateway, settingsFor } = await startSite();
  const { nodes } = await resolveScenario({
    duration: "1h",
    nodes: [
      { id: "lua", board: "NODEMCU_LUA" },
      { id: "js", count: 2 },
    ],
  });
  const lines: string[] = [];
  const states = new Map<string, string>();
  const [lua] = nodes.map(({ id, profile, ...hardware }, index) => {
    const random = Random.fromSeed(index);
    const backend = new LiveBackend({
      hardware,
      random,
      broker: { host: "127.0.0.1", port: gateway.mqttPort },
      onWake() {},
      onLog(text) {
        if (text.startsWith("state ")) states.set(id, text.slice(6));
        else if (!text.startsWith(HALF_FULL)) lines.push(text);
      },
      onFailure: (message) => lines.push(message),
    });
    const settings = { ...SETTINGS, ...settingsFor(id), intervalMs: 200 };
    const options = { profile, settings, random: () => random.next() };
    const board =
      id === "lua"
        ? new LuaBoard({ ...options, app: luaApp(LUA_APP) }, backend)
        : new Board({ ...options, app: { path: "app.js", code: JS_APP } }, backend);
    board.boot();
    onTestFinished(() => {
      board.powerOff();
      backend.close();
    });
    return board;
  });

  const readings = { taken: 0, misses: 0 };
  await vi.waitFor(
    () => {
      const [fromMs, bounds, untilMs] = [
        gateway.nowMs(),
        lua.observeClock()?.bounds(),
        gateway.nowMs(),
      ];
      if (bounds) readings.taken++;
      if (bounds && (bounds.earliest > untilMs || bounds.latest < fromMs)) readings.misses++;
      expect(readings.taken).toBeGreaterThan(100);
      expect([...states.values()].map((text) => JSON.parse(text).ids.length)).toEqual(
        [1, 1, 1].fill(3 * TURNS),
      );
      expect(lines).toHaveLength(6 * TURNS);
    },
    { timeout: 60_000, interval: 10 },
  );
  expect(readings.misses).toBe(0);
  expect(lua.observeClock()!.status()).toBe("synced");
  expect(new Set(states.values()).size).toBe(1);
  expect(lines.join()).toMatch(/^(enter \d+,leave,?)+$/);
  const tokens = lines.filter((line) => line !== "leave").map((line) => Number(line.slice(6)));
  expect(tokens).toEqual([...new Set(tokens)].sort((a, b) => a - b));
});

const SLEEPER = `${CONNECT}
  clock.subscribe("küche/+", print)
  clock.subscribe("$SYS/#", function() end)
  clock.publish("reading", "21 °C", { retain = true }, function(problem)
    clock.close(nil, function() print("closed", problem) end)
  end)`;

async function startEmbedded() {
  const { gateway, dataDir } = await startSite();
  return { url: `mqtt://127.0.0.1:${gateway.mqttPort}`, dataDir };
}

test.each([
  ["the embedded broker", startEmbedded, ["driftlock: subscription refused: $SYS/#"]],
  // It grants every filter, and judges each message.
  ["Mosquitto", startMosquitto, []],
])("on %s, a Lua board gets what was sent while it was off", async (_name, start, warnings) => {
  const { url, dataDir } = await start();
  const door = await connectAsync(url, issueCredentials(dataDir, "door"));
  onTestFinished(() => void door.end(true));
  const { nodes } = await resolveScenario({
    duration: "1h",
    nodes: [{ id: "lamp", board: "NODEMCU_LUA" }],
  });
  const lines: string[] = [];
  const random = Random.fromSeed(1);
  const backend = new LiveBackend({
    hardware: nodes[0],
    random,
    broker: { host: "127.0.0.1", port: Number(new URL(url).port) },
    onWake() {},
    onLog: (text) => lines.push(text),
    onFailure: (message) => lines.push(message),
  });
  const settings = { ...SETTINGS, id: "lamp", broker: url, ...issueCredentials(dataDir, "lamp") };
  const app = luaApp(Buffer.from(SLEEPER).toString("latin1"));
  const board = new LuaBoard(
    { profile: PROFILE, settings, app, random: () => random.next() },
    backend,
  );
  onTestFinished(() => backend.close());
  async function wake() {
    board.boot();
    await vi.waitFor(() => expect(lines).toContain("closed\tnil"), { timeout: 20_000 });
    board.powerOff();
    return lines.splice(0).slice(0, -1);
  }

  await door.publishAsync("küche/mode", "öko", { qos: 1, retain: true });
  expect(await wake()).toEqual(["öko\tküche/mode\ttrue", ...warnings]);
  await door.publishAsync("küche/open", "1", { qos: 1 });
  await door.publishAsync("küche/mode", "full", { qos: 1, retain: true });
  expect(await wake()).toEqual(["1\tküche/open\tfalse", "full\tküche/mode\tfalse", ...warnings]);

  const heard = new Promise((done) => door.once("message", (_, payload) => done(`${payload}`)));
  await door.subscribeAsync("reading");
  expect(await heard).toBe("21 °C");
});

const THROWING_SLEEPER = `${CONNECT}
  clock.on("sync", function()
    clock.close({ sleepMs = 50 }, function() node.dsleep(50e3) end)
    error("no sensor")
  end)`;

test("a Lua board that sleeps at its first sync has its errors counted from that wake on, each once", async () => {
  const { gateway, settingsFor, rows } = await startSite();
  const { nodes } = await resolveScenario({
    duration: "1h",
    nodes: [{ id: "lamp", board: "NODEMCU_LUA" }],
  });
  const random = Random.fromSeed(1);
  let errorCount = 0;
  const backend = new LiveBackend({
    hardware: nodes[0],
    random,
    broker: { host: "127.0.0.1", port: gateway.mqttPort },
    onWake() {},
    onLog() {},
    onFailure: () => errorCount++,
  });
  const settings = { ...SETTINGS, ...settingsFor("lamp") };
  const board = new LuaBoard(
    { profile: PROFILE, settings, app: luaApp(THROWING_SLEEPER), random: () => random.next() },
    backend,
  );
  onTestFinished(() => backend.close());
  for (const wakeCount of [1, 2, 3]) {
    board.boot();
    await vi.waitFor(() => expect([errorCount, board.isOn]).toEqual([wakeCount, false]), {
      timeout: 30_000,
    });
    await eventually(async () =>
      expect((await rows())[0]).toMatchObject({
        appErrors: wakeCount,
        lastError: "app.lua:4: no sensor",
        diagnoses: expect.arrayContaining(["throwing"]),
      }),
    );
  }
});
