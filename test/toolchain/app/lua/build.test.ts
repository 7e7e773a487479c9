import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildLuaApp } from "../../../../toolchain/app/lua/app.js";
import {
  declareVariables,
  dropUnused,
  inlineConstants,
} from "../../../../toolchain/app/lua/definitions.js";
import { inlineCalls } from "../../../../toolchain/modules/lua/inline-calls.js";
import { link } from "../../../../toolchain/app/lua/link.js";
import { mergeFunctions, mergeInFlash } from "../../../../toolchain/modules/lua/merge-functions.js";
import { printLua } from "../../../../toolchain/app/lua/print.js";
import { nodesOf, parseLua } from "../../../../toolchain/app/lua/syntax.js";
import { numberFieldsOf } from "../../../../toolchain/modules/lua/records.js";
import {
  listVariables,
  shareVariables,
} from "../../../../toolchain/modules/lua/share-variables.js";
import { filesOf } from "../../../../toolchain/install/lua-modules.js";
import { runInProcess } from "../../../cli/command.js";
import { temporaryFolder } from "../../../support/espruino.js";
import { runLua } from "../../../support/lua.js";
import { ATTACH, CONNECT, EPOCH_MS, syncedBoard } from "../../../firmware/nodemcu/rig.js";

const BUILD = [
  "--board",
  "NODEMCU_LUA",
  "--id",
  "lamp",
  "--broker",
  "mqtt://gateway:1883",
  "--data",
  "data",
];
const appOf = (name: string, files: Record<string, string>) =>
  buildLuaApp(join(temporaryFolder(files), name));
const names = (count: number, letter: string) =>
  Array.from({ length: count }, (_, at) => letter + at).join();

test("build writes a folder of private files, with only the modules in use", async () => {
  const folder = temporaryFolder({ "order.lua": ATTACH, "time.lua": CONNECT });
  const env = { DRIFTLOCK_WIFI_PASSWORD: 'p"\\\né' };
  const build = (app: string) =>
    runInProcess(["build", app, ...BUILD, "--ssid", "home", "--out", "out"], folder, env);
  expect((await build("order.lua")).stderr).toContain("LFS");
  expect((await build("time.lua")).code).toBe(0);
  const out = join(folder, "out");
  const modules = filesOf(["driftlock"]).map((name) => `${name}.lc`);
  expect(readdirSync(out).sort()).toEqual(
    ["app.lua", "driftlock-settings.lua", "driftlock.build", "init.lua", ...modules].sort(),
  );
  for (const name of [".", ...readdirSync(out)])
    expect(statSync(join(out, name)).mode & 0o077).toBe(0);
  const settings = readFileSync(join(out, "driftlock-settings.lua"), "latin1");
  expect(runLua(`return (function() ${settings} end)().wifiPassword`)).toBe(
    env.DRIFTLOCK_WIFI_PASSWORD,
  );
});

test.each(["app.lua", "init.lua"])("build does not overwrite the user's %s", async (name) => {
  const folder = temporaryFolder({ [name]: CONNECT });
  const { code, stderr } = await runInProcess(["build", name, ...BUILD, "--out", "."], folder);
  expect([code, stderr]).toEqual([2, expect.stringContaining("would overwrite")]);
});

test("a TypeScript app runs, with classes, local files and arithmetic on dates", async () => {
  const app = await appOf("app.ts", {
    "tally.ts":
      "export class Tally { seen = new Set<number>(); add(n: number) { return this.seen.add(n).size; } }",
    "app.ts": `import { connect } from "driftlock/board";
      import { attach } from "driftlock/board/order";
      import { Tally } from "./tally.js";
      const clock = connect();
      const order = attach(clock);
      const tally = new Tally();
      clock.every(10000, (atMs) => {
        gpio.write(4, gpio.HIGH);
        print(\`é \${tally.add(atMs)} \${Math.floor(atMs + 0.5)} \${(atMs + 1) % 2} \${order.event().lamport}\`);
      });`,
  });
  const bench = syncedBoard("", { app });
  expect([bench.lines[0], ...bench.failures]).toEqual([`é 1 ${EPOCH_MS + 10_000} 1 1`]);
});

test("a Lua app's floor, % and %d work on dates, and it keeps its lines", async () => {
  const app = await appOf("app.lua", {
    "app.lua": `#!/usr/bin/lua
      local ms, floor = ${EPOCH_MS + 1234.5}, math.floor
      local function two() return 3, 4 end
      print(floor(ms), math.floor("-2.5"), math.floor(ms)%100, (ms + 1) --[[ % ]] % (7 - 2) % 3, -7 % 3)
      print(("%d %s%% %02d %d"):format(ms, "%d", 5, -0.5), string.format("%d %d", (ms) % 2e12, floor(ms)))
      print(("%d %d"):format(two()), setmetatable({}, { __mod = function(_, b) return b end }) % 9)
      local function bad() return missing % 2 end
      print(select(2, xpcall(bad, debug.traceback)):match("app.lua:(%d+)"))`,
  });
  // The emulator's own % has no fault.
  expect(nodesOf(parseLua(app.code))).not.toContainEqual(
    expect.objectContaining({ operator: "%" }),
  );
  const wholeMs = EPOCH_MS + 1234;
  expect(syncedBoard("", { app }).lines.map((line) => line.split("\t"))).toEqual([
    [`${wholeMs}`, "-3", "34", "0.5", "2"],
    [`${wholeMs} %d% 05 0`, `${wholeMs % 2e12} ${wholeMs}`],
    ["3 4", "9"],
    ["7"],
  ]);
});

test.each([
  ["a.lua", "\nx = = 1", "a.lua:2: "],
  ["a.lua", "\n\nprint(math.sin(1))", "a.lua:3: NodeMCU has no math.sin"],
  ["a.lua", "print(os.time())", "NodeMCU has no os"],
  ["a.lua", 'require "driftlock-peer"', "not a NodeMCU module"],
  ["a.lua", `local ${names(51, "a")}`, "51 locals in one file"],
  ["a.lua", `function f(${names(47, "a")}) for i = 1, 2 do end end`, "51 locals in one function"],
  [
    "a.lua",
    `local ${names(40, "a")} function f(${names(21, "b")}) return function() return ${names(40, "a")},${names(21, "b")} end end`,
    "61 upvalues",
  ],
  ["a.lua", 'require "driftlock-pins"\ngpio.serout(1)', "a.lua:2: There is one gpio.serout"],
  ["a.js", "", "takes a .lua or a .ts app"],
  ["a.ts", "setTimeout(() => {}, 1);", "Cannot find name 'setTimeout'"],
  ["a.ts", "print(JSON.stringify(1));", "NodeMCU has no JSON"],
])("%s with %j is refused", async (name, code, message) => {
  await expect(appOf(name, { [name]: code })).rejects.toThrow(message);
});

test.each([
  "local a, b, c = tonumber('3'), 1e308, 1e308 return a * (b / c) .. (2 ^ 3) ^ 2 .. - -a .. (-a) ^ 2 .. 1 - (2 - a)",
  "local function two() return 1, 2 end return select('#', two()) .. select('#', (two())) .. 4e-21 .. 0.1",
  "local function two() return 1, 2 end return #{ two() } .. #{ (two()) } .. #{ 0, (two()), }",
  "local function f(x) if x then return 'early' end x = 'late' return x end local function g() local r = f() return r end return g() .. g()",
  "local n = 1 local function f(x) n = n + 1 return x end local function g() local r = f(n) return r end return g() .. g()",
  "local function f() for i = 1, 3 do if i == 2 then return i end end end local function g() local r = f() return r end return g() .. g()",
  "local t = {} function t:name() return self == t end local x = 1 do local x = x + 1 t.x = x end return tostring(t:name()) .. t.x .. '\\0011'",
  "local function counter(n) return function() n = n + 1 return n end end local a, b = counter(1), counter(10) return a() .. b() .. a()",
  "local function none() end local function pair(x, y) return y, x end local t = { f = function(x) return pair(x, 2) end } return select('#', none()) .. select(3, pcall(t.f, 7)) .. pair(pair(3, 4))",
  `${Array.from({ length: 70 }, (_, at) => `local v${at} = tonumber('${at}')`).join(" ")} return '' .. v0 .. v69`,
])("linking keeps the meaning of %s", (source) => {
  for (const merging of ["none", "files", "flash"]) {
    const linked = link("app", undefined, () => source);
    inlineConstants(linked);
    dropUnused(linked);
    inlineCalls(linked);
    if (merging === "files") shareVariables(linked, mergeFunctions(linked));
    if (merging === "flash") listVariables(linked, mergeInFlash(linked));
    expect(runLua(printLua(declareVariables(linked)))).toBe(runLua(source));
  }
});

test("a numbered record leaves its first item to a timer, and may not be reached by a field's name", () => {
  const build = (source: string) => {
    const linked = link("app", undefined, () => source);
    numberFieldsOf(linked.body, "hub");
    return runLua(printLua(declareVariables(linked)));
  };
  expect(
    build("local hub = { a = 'a' } hub[1] = 't' hub.b = hub.a .. 'b' return table.concat(hub)"),
  ).toBe("taba");
  expect(() => build("return function(hub) local it, key = hub, 'a' it[key] = 1 end")).toThrow(
    "hub.a must be changed in a statement of its own",
  );
});
