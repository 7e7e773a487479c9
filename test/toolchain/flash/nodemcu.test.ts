/** `flash` against an emulated NodeMCU. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { modulesFor } from "../../../toolchain/install/lua-folder.js";
import {
  filesOf,
  LUA_UPDATER_PARTS,
  loadBytecode,
} from "../../../toolchain/install/lua-modules.js";
import { runInProcess } from "../../cli/command.js";
import { startBench } from "./emulated-nodemcu.js";
import { siteWithoutGateway, startSite } from "./rig.js";
import { eventually } from "../../gateway/rig.js";
import { withoutThreads } from "../../gateway/stand-ins.js";
import { temporaryFolder } from "../../support/espruino.js";
import { ATTACH, CONNECT, luaApp } from "../../firmware/nodemcu/rig.js";

beforeEach(withoutThreads);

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
    "driftlock.build": expect.stringMatching(/^[0-9a-f]{8}$/),
    "init.lua": expect.any(String),
  });
  expect((await flash(CONNECT, ["--no-wait"], device)).stdout).toContain(
    `Wrote app.lua, driftlock.build; ${filesOf(["driftlock"]).length + 2} unchanged`,
  );
});

test("an app that throws fails flash and status, with its line, and logs follows it", async () => {
  const site = await startSite();
  const { flash } = await startBench(
    site,
    Object.fromEntries(filesOf(["driftlock"]).map((name) => [`${name}.lc`, loadBytecode(name)])),
  );
  const app = `${CONNECT}\nclock.every(200, function()\n print("tick") error("no sensor")\nend)`;
  expect(await flash(app)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("a.lua:3: Uncaught no sensor"),
  });
  await eventually(async () =>
    expect(await site.rows()).toMatchObject([{ lastError: "a.lua:3: no sensor" }]),
  );
  const words = ["status", "--http", `${site.gateway.httpPort}`, "--data", site.dataDir];
  expect(await runInProcess(words, site.dataDir)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("a.lua:3: no sensor"),
  });
  await eventually(async () =>
    expect(await (await site.get("/api/console?id=lamp")).text()).toContain('"text":"tick"'),
  );
});

test("with `crypto` it installs the updater, which a later flash resets", async () => {
  const site = await startSite();
  const names = [...filesOf(["driftlock"]), ...LUA_UPDATER_PARTS];
  const { board, files, flash } = await startBench(
    site,
    Object.fromEntries(names.map((name) => [`${name}.lc`, loadBytecode(name)])),
  );
  const update = (code: string) => {
    const line = `update b.lua --id lamp --trial 1s --broker ${site.broker} --data`;
    return runInProcess([...line.split(" "), site.dataDir], temporaryFolder({ "b.lua": code }));
  };
  const updaterFiles = () =>
    [...files.keys()].filter((name) => /update|\.(u\d|old|key)/.test(name));
  expect((await flash(CONNECT)).stderr).toMatch(/warning: lamp: .*no `crypto`.*no updater/);
  expect(updaterFiles()).toEqual([]);
  expect((await update(CONNECT)).stderr).toMatch(/has no updater.*`crypto`/);

  board.options.hasCrypto = true;
  board.boot();
  expect(await flash(CONNECT)).toMatchObject({ code: 0 });
  expect(await update(`${CONNECT}\n\nerror("no sensor")`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("The new app threw: b.lua:3: no sensor. The board went back"),
  });
  expect(await update(`${CONNECT} x = 1`)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Sent app.lua, driftlock.build ("),
  });
  expect((await flash(CONNECT, ["--no-wait"])).stdout).toContain("Wrote app.lua, driftlock.build;");
  expect(updaterFiles().filter((name) => /\.(u\d|old)/.test(name))).toEqual([
    expect.stringMatching(/\.flashed$/),
  ]);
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
  cable.tamper = (keys) => keys.replace("LuaQ", (text) => (sendings++ === 0 ? "LuaX" : text));
  expect((await flash(CONNECT, ["--no-wait"])).code).toBe(0);
  expect(sendings).toBe(filesOf(["driftlock"]).length + 1);
  expect(files.get("driftlock.lc")).toBe(loadBytecode("driftlock"));
});

test.each([
  ["someone's init.lua", { "init.lua": "x = 1" }, undefined, CONNECT, "--replace-boot"],
  ["a full file system", {}, 10_000, CONNECT, "10000 free"],
  ["modules that need LFS", {}, undefined, ATTACH, "--luac-cross PATH"],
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

function program(script: string) {
  const path = join(temporaryFolder(), "luac.cross");
  writeFileSync(path, script, { mode: 0o700 });
  return ["--luac-cross", path];
}

function standIn(signature?: number) {
  const url = new URL("luac-cross.mjs", import.meta.url);
  return program(`#!${process.execPath}
    import("${url}").then(({ luacCross }) => luacCross(process.argv.slice(2), ${signature}));`);
}

/** Set LUAC_CROSS to use a firmware's own. */
const luacCross = () =>
  process.env.LUAC_CROSS ? ["--luac-cross", process.env.LUAC_CROSS] : standIn();

test("a group's modules go in LFS once, and later flashes need no luac.cross", async () => {
  const { board, files, flash } = await startBench(await startSite());
  const app = `${ATTACH} require("driftlock-group").join(order, "g")`;
  expect(await flash(app, luacCross())).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/synced to within.*init.lua, LFS;/),
  });
  expect([...board.lfs.keys()]).toEqual(filesOf(modulesFor(luaApp(app))));
  expect([...files.keys()].filter((name) => /\.(img|lc|part)$/.test(name))).toEqual([]);
  expect((await flash(app, [...luacCross(), "--no-wait"])).stdout).toContain(
    "Wrote nothing; 5 unchanged",
  );
  expect(await flash(`${ATTACH}\nerror("broken")`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("a.lua:2: Uncaught broken"),
  });
});

test("a power cut while LFS is written is noticed, and mended by running it again", async () => {
  const { board, cable, flash } = await startBench(await siteWithoutGateway());
  cable.tamper = (keys) => {
    if (board.lfs.size === 0) return keys;
    board.lfs.clear();
    board.boot();
    cable.tamper = (later) => later;
    return keys;
  };
  const flags = [...luacCross(), "--no-wait"];
  expect((await flash(ATTACH, flags)).stderr).toContain("restarted without the new modules");
  expect((await flash(ATTACH, flags)).stdout).toContain("Wrote LFS; 4 unchanged");
});

test("an image that the firmware refuses leaves LFS as it was, and no file behind", async () => {
  const { board, files, flash } = await startBench(await siteWithoutGateway());
  const UNPACKED_VALUES = 0xfafaa150;
  expect(await flash(ATTACH, [...standIn(UNPACKED_VALUES), "--no-wait"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('refused the LFS image ("Incorrect LFS build type")'),
  });
  expect([board.lfs.size, files.has("driftlock.img")]).toEqual([0, false]);
});

test.each([
  ["no region", 0, {}, "has no LFS region"],
  ["a small region", 0x8000, {}, "has 32768. Flash a build with LUA_FLASH_STORE at 0x18000"],
  ["someone's module", undefined, { mine: "return 1" }, "(mine in LFS)"],
])("an LFS with %s is refused before any write", async (_name, lfsBytes, modules, message) => {
  const { board, flash } = await startBench(await siteWithoutGateway());
  board.options.lfsBytes = lfsBytes;
  for (const [name, text] of Object.entries(modules)) board.lfs.set(name, text as string);
  board.boot();
  expect(await flash(ATTACH, luacCross())).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(message),
  });
  expect(board.storage.flashWrites).toBe(0);
});

test.each([
  ["does not exist", undefined],
  ["is for Lua 5.3", "echo Lua 5.3.5"],
  ["is no Lua compiler", "echo hello"],
  ["made no LFS image", "echo Lua 5.1.4"],
  ["failed: unrecognized option", "echo unrecognized option >&2; exit 1"],
  ["is for an integer build", 'echo Lua 5.1.4; [ $1 = -v ] || { echo "bad header" >&2; exit 1; }'],
])("a luac.cross that %s is bad input", async (message, script) => {
  const { flash } = await startBench(await siteWithoutGateway());
  const flags = script ? program(`#!/bin/sh\n${script}`) : ["--luac-cross", "missing"];
  expect(await flash(ATTACH, flags)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});

test("a bench finds luac.cross from its own folder, and only for a NodeMCU", async () => {
  const bench = (board: string) =>
    `broker: mqtt://127.0.0.1:1\nnodes: [{ id: a, device: tty, board: ${board}, luacCross: luac }]`;
  const folder = temporaryFolder({ "lua.yaml": bench("NODEMCU_LUA"), "js.yaml": bench("ESP32") });
  const flash = (name: string) =>
    runInProcess(["flash", join(folder, name), "--no-wait"], temporaryFolder());
  expect((await flash("lua.yaml")).stderr).toContain(`"${join(folder, "luac")}" does not exist`);
  expect((await flash("js.yaml")).stderr).toContain("only for the board NODEMCU_LUA");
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
