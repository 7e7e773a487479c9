import { expect, test } from "vitest";
import { clockMethods, createClock, startClock } from "../../firmware/core/clock.js";
import type { Port } from "../../firmware/core/port.js";
import { sendRequest, takeReply } from "../../firmware/core/prober.js";
import { filesOf, loadLua } from "../../firmware/toolchain/lua/modules.js";
import { Random } from "../../sim/physics/random.js";
import { CONNECT, EPOCH_MS, SETTINGS, startBoard, syncedBoard, WRAP_MS } from "./bench.js";

const MINUTE_MS = 60_000;

test("the minified module gives the core's own answers, to the last bit", () => {
  const bench = startBoard(CONNECT, { resolutionMs: 1 });
  const random = Random.fromSeed(2);
  let rawMs = 1000;
  const port = {
    rawMs: () => rawMs,
    publish: () => rawMs,
    setTimer() {},
    load() {},
    save() {},
    encode: (fields: unknown[]) => fields.join(),
    decode: (text: string) => text.split(",").map(Number),
  } as unknown as Port;
  const state = createClock(port);
  const clock = clockMethods(state);
  startClock(state, SETTINGS);
  bench.legMs = () => 1 + Math.floor(random.next() ** 4 * 60);
  bench.onExchange = ({ sentMs, arrivedMs, reply }) => {
    port.bootId = Number(reply.split(",")[4]);
    rawMs = sentMs;
    sendRequest(state);
    rawMs = arrivedMs;
    takeReply(state, reply, rawMs);
    const lua = bench.board.observeClock()!;
    expect([lua.now(), lua.bounds()]).toEqual([clock.now(), clock.bounds()]);
  };
  bench.runFor(80 * MINUTE_MS);
  expect(state.sequence).toBeGreaterThan(280);
  expect(clock.status()).toBe("synced");
});

test("a wrap between a request and its reply changes nothing", () => {
  const [first] = syncedBoard().published("driftlock/sync/lua");
  const bench = startBoard(CONNECT, { uptimeMs: WRAP_MS - first.atMs - 2 });
  bench.runFor(first.atMs + 5);
  expect(Number(bench.evaluate("tmr.now()"))).toBeLessThan(4000);
  expect(bench.widthMs()).toBeLessThan(4.1);
});

test("a closed clock, which nothing reads, still counts 20 hours of wraps", () => {
  const bench = syncedBoard();
  bench.board.type("clock.close()");
  bench.runFor(20 * 60 * MINUTE_MS);
  expect(bench.widthMs()).toBeLessThan(30_000);
});

test("an interpreter that is blocked for over a wrap loses no time", () => {
  const bench = syncedBoard();
  bench.blockedUntilMs = bench.queue.nowMs + 1.5 * WRAP_MS;
  bench.board.type("");
  bench.runFor(1.5 * WRAP_MS);
  expect(bench.widthMs()).toBeLessThan(1000);
});

test("an interrupt's stamp from before a wrap is read after it", () => {
  const bench = syncedBoard(`${CONNECT} gpio.trig(5, "up", function(_, when) stamp = when end)`, {
    uptimeMs: WRAP_MS - 21_000,
  });
  bench.board.drivePin("D5", 1);
  bench.runFor(5000);
  expect(Number(bench.evaluate(`clock.now(stamp) - ${EPOCH_MS}`))).toBeCloseTo(20_000, 0);
});

test("a request that waits behind the app's packets is timed from its own departure", () => {
  const bench = startBoard(`${CONNECT}
    clock.subscribe("x", print)
    for index = 1, 20 do clock.subscribe("topic/" .. index, print) end`);
  bench.onExchange = () => {
    bench.onExchange = () => {};
    bench.lines.push(`${bench.widthMs()}`);
  };
  bench.runFor(2000);
  const [request] = bench.published("driftlock/sync/lua");
  expect(request.atMs - bench.connectsMs[0]).toBeGreaterThan(20);
  expect(Number(bench.lines[0])).toBeLessThan(4.1);
});

test("alarms fire within a millisecond after their time, even past the longest timer", () => {
  const farMs = EPOCH_MS + 3 * 60 * MINUTE_MS;
  const bench = syncedBoard(`${CONNECT}
    clock.at(${farMs}, function() print(clock.now() - ${farMs}) end)
    local cancel
    cancel = clock.every(2500.5, function(atMs) print(clock.now() - atMs) cancel() end)
    clock.whenPast(${farMs}, function() print(clock.bounds().earliest - ${farMs}) end)`);
  bench.runFor(3 * 60 * MINUTE_MS);
  expect(bench.lines).toHaveLength(3);
  for (const line of bench.lines) expect(Math.abs(Number(line) - 0.51)).toBeLessThanOrEqual(0.51);
  expect(bench.failures).toEqual([]);
});

test("a dead socket is noticed, and a stopped gateway is not taken for one", () => {
  const bench = syncedBoard(`${CONNECT} clock.on("disconnect", print)`);
  bench.hasGateway = false;
  bench.runFor(5 * MINUTE_MS);
  expect(bench.lines).toEqual([]);
  bench.isDeaf = true;
  bench.runFor(33_000);
  expect(bench.lines).toEqual(["no answer\tnil"]);
  Object.assign(bench, { isDeaf: false, hasGateway: true });
  bench.runFor(30_000);
  expect(bench.evaluate("clock.status()")).toBe("synced");
});

test("attempts back off to eight seconds, with jitter", () => {
  const bench = startBoard();
  bench.isListening = false;
  bench.runFor(3 * MINUTE_MS);
  const gapsMs = bench.connectsMs.slice(1).map((atMs, index) => atMs - bench.connectsMs[index]);
  expect(gapsMs[0]).toBeLessThan(1600);
  for (const gapMs of gapsMs.slice(3)) expect(Math.abs(gapMs - 8000)).toBeLessThan(4010);
  expect(new Set(gapsMs).size).toBe(gapsMs.length);
  expect(bench.lines[0]).toBe("driftlock: closed");
});

test("it turns power save off, and draws a new id at each boot", () => {
  const bench = syncedBoard(CONNECT, { settings: { ...SETTINGS, ssid: "home" } });
  expect(bench.isPowerSaving).toBe(false);
  bench.board.boot();
  bench.runFor(5000);
  const ids = bench.published("driftlock/sync/lua").map(({ payload }) => payload.split(",")[1]);
  expect(new Set(ids).size).toBe(2);
});

test("publish refuses what the firmware or the broker would, and keeps its order", () => {
  const bench = syncedBoard();
  const publish = (topic: string, bytes: number) =>
    bench.evaluate(`clock.publish("${topic}", ("x"):rep(${bytes}))`);
  expect([publish("a", 1455), publish("a/#", 1), publish("", 1)]).toEqual([
    "false",
    "false",
    "false",
  ]);
  expect([1454, 1000, 1000, 0].map((bytes) => publish("a", bytes))).toEqual([
    "true",
    "true",
    "false",
    "true",
  ]);
  bench.runFor(1000);
  expect(bench.published("a").map(({ payload }) => payload.length)).toEqual([1454, 1000, 0]);
});

test("subscriptions take wildcards, empty messages and a handler that throws", () => {
  const bench = syncedBoard(`${CONNECT}
    clock.subscribe("a/+/+", function() error("oops", 0) end)
    clock.subscribe("a/#", function(text, topic) print(topic, #text) end)
    for _, filter in ipairs({ "a/#/b", "a+", "#/#", "" }) do assert(not pcall(clock.subscribe, filter, print)) end`);
  bench.deliver("a/b/c", "");
  bench.deliver("a", "x".repeat(1500));
  bench.deliver("a", "x".repeat(1600));
  bench.deliver("ab", "x");
  expect(bench.lines).toEqual(["a/b/c\t0", "a\t1500", "driftlock: skipped a long message on a"]);
  expect(bench.failures).toEqual(["oops"]);
});

test.each(["", "1,1", "1,1,nan,inf,1,1", "1,1,0x10,0x10,1,1", "\0\xff"])(
  "the reply %j is dropped",
  (text) => {
    const bench = startBoard();
    bench.hasGateway = false;
    bench.runFor(2000);
    bench.deliver("driftlock/time/lua", text);
    expect([bench.evaluate("clock.status()"), ...bench.failures]).toEqual(["unsynced"]);
  },
);

test("close sends what waits, saves the rate and announces the wake, before the board sleeps", () => {
  const bench = syncedBoard();
  bench.runFor(6 * MINUTE_MS);
  const from = bench.packets.length;
  bench.board.type(`clock.publish("a", 1) clock.publish("a", 2)
    clock.close({ sleepMs = 3e9 }, function() print("closed") end)`);
  bench.runFor(200);
  expect(bench.packets.slice(from)).toMatchObject([
    { payload: "1" },
    { payload: "2" },
    { topic: "driftlock/leave/lua", payload: expect.stringMatching(/^1,\d+,3000000000$/) },
    { type: "disconnect" },
  ]);
  expect(bench.lines).toEqual(["closed"]);
  expect(bench.board.storage.files.get("driftlock.rate")).toMatch(/^1,-?\d+$/);
});

test.each([
  ["an integer build", "nil", "undefine LUA_NUMBER_INTEGRAL"],
  ["32-bit floats", "16777216", "define LUA_NUMBER_64BITS"],
])("%s is refused at start", (_build, parsed, cure) => {
  const bench = startBoard();
  bench.board.type(`tonumber = function() return ${parsed} end`);
  bench.runFor(2000);
  expect(bench.failures).toEqual([expect.stringContaining(cure)]);
});

test("an integer build can parse the module, and no `%` is left to the firmware", () => {
  const code = filesOf(["driftlock"])
    .map(loadLua)
    .join("\n")
    .replace(/"(\\.|[^"\\])*"/g, "");
  expect(code).not.toMatch(/\b\d+(\.\d|e[-+]?\d)|%|math\.floor/);
});

const RARE_IS_HELD = 'package.loaded["driftlock-rare"] ~= nil';

test("the rarely used code is let go after a save, and after a new connection", () => {
  const bench = syncedBoard();
  bench.runFor(15 * MINUTE_MS);
  expect(bench.board.storage.files.has("driftlock.rate")).toBe(true);
  expect(bench.evaluate(RARE_IS_HELD)).toBe("false");
  bench.isDeaf = true;
  bench.runFor(MINUTE_MS);
  expect(bench.evaluate(RARE_IS_HELD)).toBe("true");
  bench.isDeaf = false;
  bench.runFor(30_000);
  expect(bench.evaluate(`${RARE_IS_HELD}, clock.status()`)).toBe("false\tsynced");
});

test("with every part in LFS, no file of the module is read", () => {
  const bench = startBoard(`${CONNECT} clock.subscribe("a", print) clock.every(10000, print)`);
  for (const name of filesOf(["driftlock"])) {
    bench.board.lfs.set(name, loadLua(name));
    bench.board.storage.files.delete(`${name}.lua`);
  }
  bench.board.boot();
  bench.runFor(15_000);
  expect([bench.lines.length, ...bench.failures]).toEqual([1]);
});

test.each([
  ["missing", undefined, "'driftlock-rare' not found"],
  ["from another build", loadLua("driftlock-rare").replace("~=", "~=-"), "from another build"],
])("a part that is %s is named at start", (_fault, text, message) => {
  const bench = startBoard();
  if (text) bench.board.lfs.set("driftlock-rare", text);
  bench.board.storage.files.delete("driftlock-rare.lua");
  bench.board.boot();
  bench.runFor(2000);
  expect(bench.failures).toEqual([expect.stringContaining(message)]);
});
