/** `flash` against an emulated NodeMCU's console, which echoes, prompts and cuts long lines. */
import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import {
  filesOf,
  LUA_MODULES,
  loadBytecode,
  loadLua,
} from "../../../toolchain/install/lua-modules.js";
import { LiveBackend } from "../../../sim/live/live-backend.js";
import { LuaBoard } from "../../../sim/boards/nodemcu/lua-board.js";
import { Random } from "../../../sim/physics/random.js";
import { resolveScenario } from "../../../sim/scenario/resolve.js";
import { runInProcess } from "../../cli/command.js";
import { openCable, siteWithoutGateway, startSite } from "./rig.js";
import { withoutThreads } from "../../gateway/stand-ins.js";
import { temporaryFolder } from "../../support/espruino.js";
import { ATTACH, CONNECT, PROFILE, SETTINGS } from "../../firmware/nodemcu/rig.js";

beforeEach(withoutThreads);

const LINE_LENGTH_MAX = 255;

type Site = Awaited<ReturnType<typeof siteWithoutGateway>>;

async function startBench(
  site: Site,
  files: Record<string, string> = {},
  storageBytes = PROFILE.storageBytes,
) {
  const { nodes } = await resolveScenario({
    duration: "1h",
    nodes: [{ id: "a", board: "NODEMCU_LUA" }],
  });
  let typed = "";
  const cable = await openCable((keys) => {
    const lines = (typed + keys).split("\n");
    typed = lines.pop()!;
    for (const line of lines) {
      cable.print(`${line}\r\n`);
      board.type(line.slice(0, LINE_LENGTH_MAX));
      cable.print("> ");
    }
  });
  const backend = new LiveBackend({
    hardware: nodes[0],
    random: Random.fromSeed(1),
    broker: { host: "127.0.0.1", port: Number(new URL(site.broker).port) },
    onWake: () => board.boot(),
    onLog: (text) => cable.print(`${text}\r\n`),
    onFailure: (message) => cable.print(`Uncaught ${message}\r\n`),
  });
  const board = new LuaBoard(
    { profile: { ...PROFILE, storageBytes }, settings: SETTINGS, random: Math.random },
    backend,
  );
  board.storage.files = new Map(Object.entries(files));
  board.boot();
  onTestFinished(() => {
    board.powerOff();
    backend.close();
  });
  const flash = (code: string, flags: string[] = [], device = cable.device) => {
    const line = `flash a.lua --board NODEMCU_LUA --id lamp --broker ${site.broker}`;
    const words = [...line.split(" "), "--device", device, "--data", site.dataDir, ...flags];
    return runInProcess(words, temporaryFolder({ "a.lua": code }));
  };
  return { cable, board, files: board.storage.files, flash };
}

test("over a serial port it ends synced, keeps other files, and then skips what is unchanged", async () => {
  const kept = { "driftlock.order1": "[1,5000]", "notes.txt": "mine" };
  const site = await startSite();
  const { cable, files, flash } = await startBench(site, { ...kept, "driftlock.lua": "stale" });
  const app = `${CONNECT} -- é, "quotes", \\ and ]]\r\n`;
  const device = await cable.pty();
  expect(await flash(app, [], device)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("synced to within"),
  });
  expect(await site.rows()).toMatchObject([{ id: "lamp", status: "synced" }]);
  expect(Object.fromEntries(files)).toEqual({
    ...kept,
    ...Object.fromEntries(filesOf(["driftlock"]).map((name) => [`${name}.lc`, loadBytecode(name)])),
    "driftlock-settings.lua": expect.stringContaining('"lamp"'),
    "app.lua": Buffer.from(app).toString("latin1"),
    "init.lua": expect.any(String),
  });
  expect((await flash(CONNECT, ["--no-wait"], device)).stdout).toContain(
    `Wrote app.lua; ${filesOf(["driftlock"]).length + 2} unchanged`,
  );
});

test("a cut cable is mended by running it again, and a garbled line by itself", async () => {
  const { cable, files, flash } = await startBench(await siteWithoutGateway());
  cable.cutAfter(6000);
  expect(await flash(CONNECT, ["--no-wait"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("was lost"),
  });
  expect(files.has("driftlock.lc")).toBe(false);
  let sendings = 0;
  cable.tamper = (keys) =>
    keys.replace("ALARM_SINGLE\\000", (text) => (sendings++ === 0 ? "ALARM_JINGLE\\000" : text));
  expect((await flash(CONNECT, ["--no-wait"])).code).toBe(0);
  expect(sendings).toBe(2);
  expect(files.get("driftlock.lc")).toBe(loadBytecode("driftlock"));
});

test.each([
  ["someone's init.lua", { "init.lua": "x = 1" }, undefined, CONNECT, "--replace-boot"],
  ["a full file system", {}, 10_000, CONNECT, "10000 free"],
  ["modules that need LFS", {}, undefined, ATTACH, "LFS has no driftlock"],
  [
    "an integer build",
    { "init.lua": "tonumber = function() end" },
    undefined,
    CONNECT,
    "LUA_NUMBER_INTEGRAL",
  ],
  [
    "a build without mqtt",
    { "init.lua": "getmetatable(_G).__index.mqtt = nil" },
    undefined,
    CONNECT,
    "has no mqtt",
  ],
])("%s is refused before any write", async (_name, given, storageBytes, app, message) => {
  const { board, flash } = await startBench(await siteWithoutGateway(), given, storageBytes);
  expect(await flash(app)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  expect(board.storage.flashWrites).toBe(0);
});

test("an app that throws is reported, on a board whose modules are in LFS", async () => {
  const { board, flash } = await startBench(await startSite());
  for (const { name } of LUA_MODULES) board.lfs.set(name, loadLua(name));
  board.boot();
  expect(await flash(`${ATTACH}\nerror("broken")`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("app.lua:2: broken"),
  });
});

test("plain NODEMCU offers both profiles", async () => {
  const shared = ["a.lua", "--board", "NODEMCU", "--id", "a", "--broker", "mqtt://127.0.0.1:1"];
  const folder = temporaryFolder();
  for (const args of [
    ["build", ...shared, "--out", "o"],
    ["flash", ...shared, "--device", join(folder, "tty")],
  ]) {
    expect(await runInProcess(args, folder)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/ESP8266_4MB.*NODEMCU_LUA/),
    });
  }
});
