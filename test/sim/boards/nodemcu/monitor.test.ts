import { expect, test } from "vitest";
import type { LuaBoard } from "../../../../sim/boards/nodemcu/lua-board.js";
import { simulate } from "../../../../sim/campaign/simulate.js";
import { World } from "../../../../sim/engine/world.js";
import type { Observer } from "../../../../sim/engine/observer.js";
import { ATTACH, CONNECT } from "../../../firmware/nodemcu/rig.js";
import { everySecond, luaScenario } from "./scenario.js";

async function run(...given: Parameters<typeof luaScenario>) {
  const lines: string[] = [];
  const onLog = (record: object) => "text" in record && lines.push(record.text as string);
  return { ...simulate(await luaScenario(...given), { onLog }), lines };
}

const timed = (code: string) => `local fromUs = tmr.now() ${code} print(tmr.now() - fromUs)`;
const loop = (turns: number) => `for n = 1, ${turns} do end`;

test("time passes inside a handler, by the instructions that it runs", async () => {
  const { lines } = await run([1000, 10_000].map((turns) => timed(loop(turns))).join(" "));
  expect(Number(lines[0]) / 1000).toBeCloseTo(4.5, 1);
  expect(Number(lines[1]) / 10_000).toBeCloseTo(4.5, 1);
});

test("a coroutine's instructions and the compiler take time, and the emulator's own Lua none", async () => {
  const codes = [
    `coroutine.wrap(function() ${loop(1000)} end)()`,
    'loadstring(("x = 1 "):rep(100))',
    "file.fsinfo()",
    "local _ = table.getn(_G)",
  ];
  const { lines } = await run(codes.map(timed).join(" "));
  const [coroutineUs, compilerUs, emulatorUs, builtInUs] = lines.map(Number);
  expect(coroutineUs).toBeGreaterThan(4500);
  expect(compilerUs).toBeGreaterThan(6600);
  expect(emulatorUs).toBeLessThanOrEqual(builtInUs);
});

test("sorting takes time by the length of the list", async () => {
  const list = "local list = {} for n = 1, 256 do list[n] = -n end";
  const { lines } = await run(`${list} ${timed("table.sort(list)")} print(list[1])`);
  expect(Number(lines[0]) / (256 * 8)).toBeCloseTo(4.5, 0);
  expect(lines[1]).toBe("-256");
});

test("a sort that fails names the app's line", async () => {
  const { violations } = await run("table.sort({ 1, 2, 3, 4, 5 }, function() return true end)");
  expect(violations[0].message).toMatch(/^app.lua:\d+: invalid order function/);
});

test.each(["0s", "5ms"])("with handlerTime: %s, work takes none, and a wait ends", async (time) => {
  const wait = "local toUs = tmr.now() + 500 while tmr.now() < toUs do end";
  const { lines } = await run(`${timed(loop(1e6))} ${timed(wait)}`, "2s", { handlerTime: time });
  expect(lines[0]).toBe("0");
  expect(Math.abs(Number(lines[1]) - 520)).toBeLessThan(30);
});

test("busyFraction is the share of the time that handlers took", async () => {
  const { nodes, violations } = await run(`${CONNECT} ${everySecond(loop(50_000))}`, "20s");
  expect(violations).toEqual([]);
  expect(nodes[0].busyFraction).toBeCloseTo(0.22, 1);
});

test.each([
  ["more work than time", `\n${everySecond(loop(250_000))}`, "app.lua:2"],
  [
    "an alarm that sets itself in the past",
    "local function again() clock.at(1e12, again) end again()",
    "",
  ],
])("%s breaks `overload`", async (_name, code, line) => {
  const { violations } = await run(`${CONNECT} ${code}`, "12s");
  expect(violations).toMatchObject([
    { promise: "overload", message: expect.stringContaining(line) },
  ]);
});

test("an app may give way with the shortest timer, over and over", async () => {
  const code = "local function again() tmr.create():alarm(1, tmr.ALARM_SINGLE, again) end again()";
  expect((await run(`${CONNECT} ${code}`, "8s")).violations).toEqual([]);
});

test("the watchdog ends a handler of over 3.2 s at its line, unless it is fed", async () => {
  const half = loop(400_000);
  const { violations } = await run(`\n${half} ${half}`, "5s");
  expect(violations[0].message).toMatch(/app\.lua:2: the watchdog .* 3\.2 s/);
  const fed = await run(`${half} tmr.wdclr() ${half} tmr.delay(4e6) print("done")`, "30s");
  expect(fed.lines).toEqual(["done"]);
});

test("the checks' probes take next to none of the heap or the time", async () => {
  const code = `${ATTACH} order.subscribe("a", function() end) ${everySecond('order.publish("a", 1)')}
    tmr.create():alarm(8500, tmr.ALARM_SINGLE, function() print(node.heap()) end)`;
  const probed = await run(code);
  const world = new World(await luaScenario(code));
  const lines: string[] = [];
  world.run([{ printed: (_node, text) => void lines.push(text) }]);
  expect(Math.abs(Number(probed.lines[0]) - Number(lines[0]))).toBeLessThan(64);
  const busyMs = world.nodes[0].load.busyMsAt(10_000);
  expect(probed.nodes[0].busyFraction * 10_000).toBeCloseTo(busyMs, 0);
});

test("reading the heap and the clock each second costs the board nothing", async () => {
  const scenario = await luaScenario(`${ATTACH} ${everySecond("order.event()")}`, "30s");
  const measure = (read: (board: LuaBoard) => unknown) => {
    const world = new World(scenario);
    const [node] = world.nodes;
    const board = node.board as LuaBoard;
    const observer: Observer = { second: () => void read(board) };
    world.run([observer]);
    return [board.heapBytes, board.heapPeakBytes, node.load.busyMsAt(30_000)];
  };
  const reads: number[] = [];
  const read = (board: LuaBoard) => [reads.push(board.heapBytes), board.observeClock()?.bounds()];
  const [watched, alone] = [measure(read), measure(() => {})];
  expect(watched.slice(0, 2)).toEqual(alone.slice(0, 2));
  // The readings run thousands of instructions. A clock that has been read takes a few other branches.
  expect(Math.abs(watched[2] - alone[2])).toBeLessThan(0.5);
  expect(reads.at(-1)).toBeGreaterThan(10_000);
});
