import { expect, test } from "vitest";
import { HEAP_BYTES } from "../../../../sim/boards/nodemcu/sizes.js";
import { simulate } from "../../../../sim/campaign/simulate.js";
import { ATTACH, CONNECT, syncedBoard } from "../../../firmware/nodemcu/rig.js";
import { everySecond, luaScenario } from "./scenario.js";

test("a list that grows breaks `memory`, names itself, and stops the board", async () => {
  const code = `${CONNECT} local readings = {}
    ${everySecond("for n = 1, 10 do readings[#readings + 1] = { n } end")}`;
  const { violations, nodes } = simulate(await luaScenario(code, "2min"));
  expect(violations).toMatchObject([{ promise: "memory", node: "lua" }]);
  expect(violations[0].message).toContain("The most is in the local readings of app.lua");
  expect(violations[0].atS).toBeGreaterThan(20);
  expect(nodes[0]).toMatchObject({ status: "off", heapPeakBytes: HEAP_BYTES, variablesPeak: null });

  const quick = simulate(await luaScenario(code, "2min"), { wantsPeak: false });
  expect(quick.violations).toMatchObject([
    { promise: "memory", atS: expect.closeTo(violations[0].atS, 0) },
  ]);
  expect(quick.nodes[0].heapPeakBytes).toBeNull();
});

test.each([
  ["a global", "log = {} for n = 1, 1e4 do log[n] = { n } end", "the global log"],
  ["what a handler lets go", "local t = {} for n = 1, 1e3 do t[n] = { n } end", "the local t of"],
  [
    "a caught error",
    "pcall(function() local t = {} for n = 1, 1e5 do t[n] = n end end)",
    "local t",
  ],
  ["one text", 'local n = #("x"):rep(15000)', "a copy being made"],
  ["a huge text", 'local n = #("x"):rep(2 ^ 30)', "bytes at once"],
  ["recursion", "local function f() return 1 + f() end f()", "the stack"],
  [
    "a coroutine",
    "coroutine.wrap(function() local t = {} for n = 1, 1e5 do t[n] = n end end)()",
    "local t",
  ],
  ["timers", "for n = 1, 1e3 do tmr.create():alarm(1e6, tmr.ALARM_SINGLE, print) end", "timers"],
  [
    "a large file",
    Array.from({ length: 150 }, (_, n) => `function f${n}() end`).join(" "),
    "compiling app.lua",
  ],
])("%s runs out", (_name, code, holder) => {
  for (const wantsPeak of [true, false]) {
    const rig = syncedBoard(`${CONNECT} ${code} print("went on")`, { wantsPeak });
    expect(rig.failures).toEqual([expect.stringContaining(holder)]);
    expect([rig.lines, rig.board.isOn]).toEqual([[], false]);
  }
});

test("messages that wait in the firmware's queue take heap", () => {
  const rig = syncedBoard(`client = mqtt.Client("a", 60) client:connect("broker", 1883, false)`);
  const send = (count: number) =>
    `for n = 1, ${count} do client:publish("a", ("x"):rep(500), 0, 0) end`;
  const restBytes = rig.board.heapBytes;
  rig.board.type(send(10));
  expect(rig.board.heapBytes - restBytes).toBeGreaterThan(5000);
  rig.runFor(1000);
  expect(rig.board.heapBytes).toBe(restBytes);
  rig.board.type(send(100));
  expect(rig.failures).toEqual([
    expect.stringContaining("The most is in MQTT's buffers and queue"),
  ]);
});

/** It has strings enough that a few more do not double Lua's table of them. */
const STEADY = `${CONNECT} names = {} for n = 1, 40 do names[n] = "name" .. n end`;

test("garbage, weak references and files take none", () => {
  const rig = syncedBoard(`${STEADY} cache = setmetatable({}, { __mode = "v" })
    for n = 1, 2000 do cache[n % 8] = { ("x"):rep(4000) .. n } end
    for n = 1, 100 do file.putcontents("log" .. n, ("x"):rep(1000 + n)) end`);
  expect(rig.failures).toEqual([]);
  expect(rig.board.heapBytes - syncedBoard(STEADY).board.heapBytes).toBeLessThan(1000);
});

test("what only a probe's wrapper leads to is still the board's", async () => {
  const app = (bytes: number) => `${ATTACH} local kept = { ("x"):rep(${bytes}) }
    order.subscribe("a", function() return kept end) ${everySecond("print(node.heap())")}`;
  const freeBytes: number[] = [];
  for (const bytes of [1000, 5000]) {
    const onLog = (record: object) => "text" in record && freeBytes.push(Number(record.text));
    simulate(await luaScenario(app(bytes), "2500ms"), { onLog });
  }
  expect(freeBytes[0] - freeBytes[1]).toBe(4000);
});

test("node.heap() and collectgarbage tell what is counted", () => {
  const rig = syncedBoard(STEADY);
  const free = () => Number(rig.evaluate("node.heap()"));
  const freeBytes = free();
  expect(HEAP_BYTES - rig.board.heapBytes - freeBytes).toBeLessThan(500);
  expect(Number(rig.evaluate('node.heap() + collectgarbage("count") * 1024'))).toBe(HEAP_BYTES);
  rig.board.type('kept = ("x"):rep(4000)');
  expect(freeBytes - free()).toBeGreaterThan(4000);
  expect(freeBytes - free()).toBeLessThan(4200);
});

test("order fits from LFS, and not from its file", () => {
  const rig = syncedBoard(ATTACH);
  expect(rig.failures).toEqual([]);
  rig.board.lfs.clear();
  rig.board.boot();
  rig.runFor(2000);
  expect(rig.failures.splice(0)).toEqual(["LFS lacks this version's driftlock"]);
  rig.board.storage.files.set("init.lua", ATTACH);
  rig.board.boot();
  rig.runFor(2000);
  expect(rig.failures).toEqual([expect.stringContaining("the code of driftlock-order.lc")]);
});
