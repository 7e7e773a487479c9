import { expect, test } from "vitest";
import { clockMethods, createClock, startClock } from "../../../firmware/core/clock.js";
import type { Port } from "../../../firmware/core/port.js";
import { sendRequest, takeReply } from "../../../firmware/core/prober.js";
import { measure, USE_PARTS } from "../../../scripts/lua-heap.js";
import { HEAP_BYTES } from "../../../sim/boards/nodemcu/sizes.js";
import { filesOf, loadLua } from "../../../toolchain/install/lua-modules.js";
import { encodePuback } from "../../../sim/engine/mqtt.js";
import { Random } from "../../../sim/physics/random.js";
import { CONNECT, EPOCH_MS, PROFILE, SETTINGS, startBoard, syncedBoard, WRAP_MS } from "./rig.js";

const MINUTE_MS = 60_000;

test("the minified module gives the core's own answers, to the last bit", () => {
  const rig = startBoard(CONNECT, { resolutionMs: 1 });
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
  rig.legMs = () => 1 + Math.floor(random.next() ** 4 * 60);
  rig.onExchange = ({ sentMs, arrivedMs, reply }) => {
    port.bootId = Number(reply.split(",")[4]);
    rawMs = sentMs;
    sendRequest(state);
    rawMs = arrivedMs;
    takeReply(state, reply, rawMs);
    const lua = rig.board.observeClock()!;
    expect([lua.now(), lua.bounds()]).toEqual([clock.now(), clock.bounds()]);
  };
  rig.runFor(80 * MINUTE_MS);
  expect(state.sequence).toBeGreaterThan(280);
  expect(clock.status()).toBe("synced");
});

test("a wrap between a request and its reply changes nothing", () => {
  const [first] = syncedBoard().published("driftlock/sync/lua");
  const rig = startBoard(CONNECT, { uptimeMs: WRAP_MS - first.atMs - 2 });
  rig.runFor(first.atMs + 5);
  expect(Number(rig.evaluate("tmr.now()"))).toBeLessThan(4000);
  expect(rig.widthMs()).toBeLessThan(4.1);
});

test("a closed clock, which nothing reads, still counts 20 hours of wraps", () => {
  const rig = syncedBoard();
  rig.board.type("clock.close()");
  rig.runFor(20 * 60 * MINUTE_MS);
  expect(rig.widthMs()).toBeLessThan(30_000);
});

test("an interpreter that is blocked for over a wrap loses no time", () => {
  const rig = syncedBoard();
  rig.blockedUntilMs = rig.queue.nowMs + 1.5 * WRAP_MS;
  rig.board.type("");
  rig.runFor(1.5 * WRAP_MS);
  expect(rig.widthMs()).toBeLessThan(1000);
});

test("an interrupt's stamp from before a wrap is read after it", () => {
  const rig = syncedBoard(`${CONNECT} gpio.trig(5, "up", function(_, when) stamp = when end)`, {
    uptimeMs: WRAP_MS - 21_000,
  });
  rig.board.drivePin("D5", 1);
  rig.runFor(5000);
  expect(Number(rig.evaluate(`clock.now(stamp) - ${EPOCH_MS}`))).toBeCloseTo(20_000, 0);
});

test("a lasting stamp has true bounds after many wraps, and past the horizon", () => {
  const rig = syncedBoard(`clock = require("driftlock").connect({ intervalMs = 600000 })
    gpio.trig(5, "up", function(_, when) stamp = require("driftlock").stamp(when) end)`);
  const stampMs = EPOCH_MS + rig.queue.nowMs;
  rig.board.drivePin("D5", 1);
  rig.runFor(25 * 60 * MINUTE_MS);
  const [beforeMs, afterMs] = [`${stampMs} - bounds.earliest`, `bounds.latest - ${stampMs}`].map(
    (text) => Number(rig.evaluate(`(function(bounds) return ${text} end)(clock.bounds(stamp))`)),
  );
  const toleranceMs = (25 * 60 * MINUTE_MS * PROFILE.rating.tolerancePpm) / 1e6;
  expect([beforeMs / toleranceMs, afterMs / toleranceMs]).toEqual(Array(2).fill(expect.closeTo(1)));
});

test("a request that waits behind the app's packets is timed from its own departure", () => {
  const rig = startBoard(`${CONNECT}
    clock.subscribe("x", print)
    for index = 1, 20 do clock.subscribe("topic/" .. index, print) end`);
  rig.onExchange = () => {
    rig.onExchange = () => {};
    rig.lines.push(`${rig.widthMs()}`);
  };
  rig.runFor(2000);
  const [request] = rig.published("driftlock/sync/lua");
  expect(request.atMs - rig.connectsMs[0]).toBeGreaterThan(20);
  expect(Number(rig.lines[0])).toBeLessThan(4.1);
});

test("of two requests that wait, only the later is sent", () => {
  const rig = syncedBoard(`clock = require("driftlock").connect({ intervalMs = 1000 })`);
  const count = rig.published("driftlock/sync/lua").length;
  // The rig acknowledges no message by itself, so this holds up the queue for over a request's timeout.
  rig.board.type('clock.publish("a", 1, { qos = 1 })');
  rig.runFor(13_000);
  rig.hasGateway = false;
  rig.send(encodePuback(rig.published("a")[0].packetId!));
  rig.runFor(1000);
  const sequences = rig.published("driftlock/sync/lua").map(({ payload }) => payload.split(",")[2]);
  expect(sequences.slice(count)).toEqual([`${count + 2}`]);
});

test("alarms fire within a millisecond after their time, even past the longest timer", () => {
  const farMs = EPOCH_MS + 3 * 60 * MINUTE_MS;
  const rig = syncedBoard(`${CONNECT}
    clock.at(${farMs}, function() print(clock.now() - ${farMs}) end)
    local cancel
    cancel = clock.every(2500.5, function(atMs) print(clock.now() - atMs) cancel() end)
    clock.whenPast(${farMs}, function() print(clock.bounds().earliest - ${farMs}) end)`);
  rig.runFor(3 * 60 * MINUTE_MS);
  expect(rig.lines).toHaveLength(3);
  for (const line of rig.lines) expect(Math.abs(Number(line) - 0.51)).toBeLessThanOrEqual(0.51);
  expect(rig.failures).toEqual([]);
});

test("a dead socket is noticed, and a stopped gateway is not taken for one", () => {
  const rig = syncedBoard(`${CONNECT} clock.on("disconnect", print)`);
  rig.hasGateway = false;
  rig.runFor(5 * MINUTE_MS);
  expect(rig.lines).toEqual([]);
  rig.isDeaf = true;
  rig.runFor(33_000);
  expect(rig.lines).toEqual(["no answer"]);
  Object.assign(rig, { isDeaf: false, hasGateway: true });
  rig.runFor(30_000);
  expect(rig.evaluate("clock.status()")).toBe("synced");
});

test("attempts back off to eight seconds, with jitter", () => {
  const rig = startBoard();
  rig.isListening = false;
  rig.runFor(3 * MINUTE_MS);
  const gapsMs = rig.connectsMs.slice(1).map((atMs, index) => atMs - rig.connectsMs[index]);
  expect(gapsMs[0]).toBeLessThan(1600);
  for (const gapMs of gapsMs.slice(3)) expect(Math.abs(gapMs - 8000)).toBeLessThan(4010);
  expect(new Set(gapsMs).size).toBe(gapsMs.length);
  expect(rig.lines[0]).toBe("driftlock: closed");
});

test("it turns power save off, and draws a new id at each boot", () => {
  const rig = syncedBoard(CONNECT, { settings: { ...SETTINGS, ssid: "home" } });
  expect(rig.isPowerSaving).toBe(false);
  rig.board.boot();
  rig.runFor(5000);
  const ids = rig.published("driftlock/sync/lua").map(({ payload }) => payload.split(",")[1]);
  expect(new Set(ids).size).toBe(2);
});

test("publish refuses what the firmware or the broker would, and keeps its order", () => {
  const rig = syncedBoard();
  const publish = (topic: string, bytes: number) =>
    rig.evaluate(`clock.publish("${topic}", ("x"):rep(${bytes}))`);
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
  rig.runFor(1000);
  expect(rig.published("a").map(({ payload }) => payload.length)).toEqual([1454, 1000, 0]);
});

test("bytes go as they are, and a number with all its digits", () => {
  const rig = syncedBoard();
  rig.board.type(`for _, data in ipairs({ "\\0\\255", 0.1, 1700000000123.456, 2^53 } ) do
    clock.publish("a", data, { retain = true }) end`);
  rig.runFor(1000);
  expect(rig.published("a")).toMatchObject(
    ["\0\xff", "0.1", "1700000000123.456", `${2 ** 53}`].map((payload) => ({
      payload,
      retain: true,
    })),
  );
});

test.each([
  ["{ 65 }", "bad data"],
  ["nil", "bad data"],
  ["0 / 0", "bad data"],
  ["1, { qos = 2 }", "bad option qos"],
  ["1, { qos = 0 }, print", "bad option qos"],
  ["1, { retain = 1 }", "bad option retain"],
  ["1, { retian = true }", "bad option retian"],
  ["1, true", "bad option true"],
  ["1, {}, 1", "bad callback"],
])("publishing %s throws", (given, cause) => {
  const rig = startBoard(`${CONNECT} clock.publish("a", ${given})`);
  rig.runFor(1100);
  expect(rig.failures).toEqual([expect.stringContaining(`driftlock: ${cause}`)]);
});

test("a message that is not taken gets its error after publish has returned", () => {
  const rig = startBoard(`${CONNECT}
    for _, bytes in ipairs({ 1453, 1452, 100 }) do print(clock.publish("a", ("x"):rep(bytes), print)) end`);
  rig.runFor(1100);
  expect(rig.lines).toEqual([
    ...["false", "true", "false"],
    ...["driftlock: message too large", "driftlock: too much is waiting"],
  ]);
});

test("a message that is never acknowledged does not keep the board from the time", () => {
  const rig = syncedBoard(`${CONNECT} clock.publish("a", 1, print)`);
  rig.runFor(2 * MINUTE_MS);
  expect(rig.published("a").length).toBeGreaterThan(2);
  expect(rig.lines).toEqual([]);
  expect(rig.widthMs()).toBeLessThan(20);
});

test("subscriptions take wildcards, empty messages and a handler that throws", () => {
  const rig = syncedBoard(`${CONNECT}
    clock.subscribe("a/+/+", function() error("oops", 0) end)
    clock.subscribe("a/#", function(text, topic) print(topic, #text) end)
    for _, filter in ipairs({ "a/#/b", "a+", "#/#", "" }) do assert(not pcall(clock.subscribe, filter, print)) end`);
  rig.deliver("a/b/c", "");
  rig.deliver("a", "x".repeat(1500));
  rig.deliver("a", "x".repeat(1600));
  rig.deliver("ab", "x");
  expect(rig.lines).toEqual(["a/b/c\t0", "a\t1500", "driftlock: skipped a long message on a"]);
  expect(rig.failures).toEqual(["app.lua:2: oops"]);
});

test.each(["", "1,1", "1,1,nan,inf,1,1", "1,1,0x10,0x10,1,1", "\0\xff"])(
  "the reply %j is dropped",
  (text) => {
    const rig = startBoard();
    rig.hasGateway = false;
    rig.runFor(2000);
    rig.deliver("driftlock/time/lua", text);
    expect([rig.evaluate("clock.status()"), ...rig.failures]).toEqual(["unsynced"]);
  },
);

test("close sends what waits, saves the rate and announces the wake, before the board sleeps", () => {
  const rig = syncedBoard();
  rig.runFor(6 * MINUTE_MS);
  const from = rig.packets.length;
  rig.board.type(`clock.publish("a", 1) clock.publish("a", 2)
    clock.close({ sleepMs = 3e9 }, function() print("closed") end)`);
  rig.runFor(200);
  expect(rig.packets.slice(from)).toMatchObject([
    { payload: "1" },
    { payload: "2" },
    { topic: "driftlock/leave/lua", payload: expect.stringMatching(/^1,\d+,3000000000$/) },
    { type: "disconnect" },
  ]);
  expect(rig.lines).toEqual(["closed"]);
  expect(rig.board.storage.files.get("driftlock.rate")).toMatch(/^1,-?\d+$/);
});

test.each([
  ["an integer build", "nil", "undefine LUA_NUMBER_INTEGRAL"],
  ["32-bit floats", "16777216", "define LUA_NUMBER_64BITS"],
])("%s is refused at start", (_build, parsed, cure) => {
  const rig = startBoard();
  rig.board.type(`tonumber = function() return ${parsed} end`);
  rig.runFor(2000);
  expect(rig.failures).toEqual([expect.stringContaining(cure)]);
});

test("an integer build can parse the module, and no `%` is left to the firmware", () => {
  const code = filesOf(["driftlock"])
    .map(loadLua)
    .join("\n")
    .replace(/"(\\.|[^"\\])*"/g, "");
  expect(code).not.toMatch(/\b\d+(\.\d|e[-+]?\d)|%|math\.floor/);
});

test("from files, an alarm and a subscription leave 15 KB through a save, an outage and a boot", async () => {
  const board = await measure(1, false, USE_PARTS);
  expect(board.storage.files.has("driftlock.rate")).toBe(true);
  expect(HEAP_BYTES - board.heapPeakBytes).toBeGreaterThanOrEqual(15 * 1024);
});

test("alarms that are set at different times share their code", () => {
  const rig = syncedBoard();
  const [first, , third] = [1, 2, 3].map(() => {
    rig.board.type(`clock.at(${2 * EPOCH_MS}, print)`);
    rig.runFor(20_000);
    rig.board.type('clock.publish("a", 1)');
    return rig.board.heapBytes;
  });
  expect((third - first) / 2).toBeLessThan(1500);
});

test("the sources alone keep time, on a board that compiles them", () => {
  const rig = startBoard(`${CONNECT} clock.subscribe("a", print) clock.every(10000, print)`);
  for (const name of filesOf(["driftlock"])) {
    rig.board.storage.files.set(`${name}.lua`, loadLua(name)).delete(`${name}.lc`);
  }
  rig.board.boot();
  rig.runFor(15_000);
  expect([rig.lines.length, ...rig.failures]).toEqual([1]);
});

test("with every part in LFS, no file of the module is read", () => {
  const rig = startBoard(`${CONNECT} clock.subscribe("a", print) clock.every(10000, print)`);
  for (const name of filesOf(["driftlock"])) {
    rig.board.lfs.set(name, loadLua(name));
    rig.board.storage.files.delete(`${name}.lc`);
  }
  rig.board.boot();
  rig.runFor(15_000);
  expect([rig.lines.length, ...rig.failures]).toEqual([1]);
});

test("another version in LFS is passed over for the files", () => {
  const rig = startBoard();
  rig.board.lfs.set("driftlock", 'error("old")').set("driftlock-build", 'return "old"');
  rig.board.boot();
  rig.runFor(5000);
  expect([rig.evaluate("clock.status()"), ...rig.failures]).toEqual(["synced"]);
});

test.each([
  ["missing", undefined, "'driftlock-rare' not found"],
  ["from another build", loadLua("driftlock-rare").replace("~=", "~=-"), "from another build"],
])("a part that is %s is named at start", (_fault, text, message) => {
  const rig = startBoard();
  if (text) rig.board.storage.files.set("driftlock-rare.lua", text);
  rig.board.storage.files.delete("driftlock-rare.lc");
  rig.board.boot();
  rig.runFor(2000);
  expect(rig.failures).toEqual([expect.stringContaining(message)]);
});
