import { describe, expect, test } from "vitest";
import { describeOnEspruino } from "../../support/espruino.js";
import { type Platform, runBuilt } from "../dated-run.js";

const upTo = (count: number) => Array.from({ length: count }, (_, index) => String(index));
const withoutRepeats = (items: string[]) => items.filter((each, at) => each !== items[at - 1]);

function suite(platform: Platform): void {
  const isLua = platform.board === "NODEMCU_LUA";
  const run = async (code: { js: string; lua: string }, scenario: object, errorCount = 0) => {
    const start = `clock = require("driftlock").connect(); outbox = require("driftlock-outbox").open(clock);`;
    const result = await runBuilt(platform, `${start} ${isLua ? code.lua : code.js}`, scenario);
    expect(result.errors).toEqual(Array(errorCount).fill(expect.stringContaining("refuses")));
    return {
      ...result,
      said: result.lines.map((line) => line.replace(/^\S+ /, "")),
      payloads: result.published.map(({ payload }) => payload),
    };
  };

  test("a backlog outlasts an outage and a reboot, and arrives in order", async () => {
    const { said, payloads, published } = await run(
      {
        js: `print(outbox.waiting); if (!outbox.waiting) for (var n = 0; n < 120; n++) outbox.send("log", n);
          setTimeout(function () { print(outbox.waiting); }, 60000);`,
        lua: `print(outbox.waiting) if outbox.waiting == 0 then for n = 0, 119 do outbox.send("log", n) end end
          tmr.create():alarm(60000, tmr.ALARM_SINGLE, function() print(outbox.waiting) end)`,
      },
      {
        duration: "90s",
        faults: [
          { kind: "outage", at: "0s", for: "25s" },
          { kind: "reboot", at: "20s" },
        ],
      },
    );
    expect(said).toEqual(["0", "120", "0"]);
    expect(payloads).toEqual(upTo(120));
    expect(published.every(({ qos }) => qos === 1)).toBe(true);
  });

  test("power cuts in mid-write lose nothing that `send` took", async () => {
    const faults = upTo(6).map((index) => ({
      kind: "torn-write",
      at: `${5 + 7 * +index}s`,
      for: "3s",
    }));
    const { said, payloads } = await run(
      {
        js: `clock.every(500, function (ms) { if (ms % 3600000 < 50000 && outbox.send("log", ms)) print(ms); });`,
        lua: `clock.every(500, function(ms) if ms % 3600000 < 50000 and outbox.send("log", ms) then print(ms) end end)`,
      },
      { start: "2026-01-01T00:00:00Z", duration: "70s", faults },
    );
    expect(said.length).toBeGreaterThan(25);
    expect(said.length).toBeLessThan(80);
    expect(withoutRepeats(payloads)).toEqual(said);
  });

  test("text, bytes and numbers arrive as `publish` sends them", async () => {
    const { published } = await run(
      {
        js: `clock.on("sync", function () {
          var bytes = new Uint8Array([0, 255, 35, 128]);
          ["21 °C", "", 1.5, bytes, bytes.buffer, new Uint8Array(bytes.buffer, 1, 2), new Uint16Array([258])].forEach(function (data) {
            clock.publish("direct/tür", data, { qos: 1 }); outbox.send("kept/tür", data); }); });`,
        lua: `clock.on("sync", function()
          for _, data in ipairs({ "21 °C", "", 1.5, "\\0\\255#\\128", 1767225602000.125, "last" }) do
            clock.publish("direct/tür", data, { qos = 1 }) outbox.send("kept/tür", data) end end)`,
      },
      { duration: "10s" },
    );
    const on = (wanted: string) =>
      published.filter(({ topic }) => topic === wanted).map(({ payload, hex }) => hex ?? payload);
    expect(on("kept/tür").slice(0, 4)).toEqual(["21 °C", "", "1.5", "00ff2380"]);
    expect(on("kept/tür")).toEqual(on("direct/tür"));
  });

  test("bad input throws at `send`, and is not stored", async () => {
    const { said, published } = await run(
      {
        js: `[["a/#", 1], ["", 1], ["a\\0", 1], [7, 1], ["a", {}], ["a"], ["a", null], ["a", NaN], ["a", 1, { retain: true }],
            ["a", E.toString(new Uint8Array(${platform.interpreter ? 8192 : 1536}))]].forEach(function (call) {
          try { outbox.send(call[0], call[1], call[2]); } catch (error) { print("threw", error); } }); print(outbox.waiting);`,
        lua: `for _, call in ipairs({ {"a/#", 1}, {"", 1}, {"a\\0", 1}, {7, 1}, {"a", {}}, {"a"}, {"a", print}, {"a", 0/0},
            {"a", 1, { retain = true }}, {"a", ("x"):rep(1536)} }) do
          print(pcall(outbox.send, call[1], call[2], call[3])) end print(outbox.waiting)`,
      },
      { duration: "5s" },
    );
    const causes = [
      ...Array(4).fill("bad topic"),
      ...Array(4).fill("bad data"),
      "no options",
      "too large",
    ];
    expect(said).toEqual([...causes.map((cause) => expect.stringContaining(cause)), "0"]);
    expect(published).toEqual([]);
  });

  test("a message that the gateway would forbid is not taken, and the others go", async () => {
    const code = ["driftlock/time/b", "driftlock", "$SYS/a", "driftlocks"]
      .map((topic, index) => `print(outbox.send("${topic}", ${index}));`)
      .join("");
    const { said, payloads, warnings } = await run({ js: code, lua: code }, { duration: "5s" });
    expect([said, payloads]).toEqual([["false", "false", "false", "true"], ["3"]]);
    expect(warnings[0]).toBe("driftlock: reserved topic driftlock/time/b");
  });

  test("a second `open` gives the same outbox", async () => {
    const code = `print(require("driftlock-outbox").open(clock) == outbox)`;
    expect((await run({ js: code, lua: code }, { duration: "5s" })).said).toEqual(["true"]);
  });

  test("`close` waits for the drain, and what is left stays for the next boot", async () => {
    const { said, payloads } = await run(
      {
        js: `print(outbox.waiting); if (!outbox.waiting) for (var n = 0; n < 60; n++) outbox.send("log", n);
          clock.on("sync", function () { clock.close({}, function () { print(outbox.waiting); }); });`,
        lua: `print(outbox.waiting) if outbox.waiting == 0 then for n = 0, 59 do outbox.send("log", n) end end
          clock.on("sync", function() clock.close({}, function() print(outbox.waiting) end) end)`,
      },
      {
        duration: "60s",
        faults: [
          { kind: "delay", direction: "up", by: "300ms", at: "0s", for: "25s" },
          { kind: "reboot", at: "30s" },
        ],
      },
    );
    const left = said[1];
    expect(+left).toBeGreaterThan(10);
    expect(+left).toBeLessThan(45);
    expect(said).toEqual(["0", left, left, "0"]);
    expect(withoutRepeats(payloads)).toEqual(upTo(60));
  });
}

describe.each(["ESP8266_4MB", "NODEMCU_LUA"])("on %s", (board) => suite({ board }));
describeOnEspruino("on the interpreter", () =>
  suite({ board: "ESP32", interpreter: process.env.ESPRUINO_BIN }),
);

function budget(interpreter?: string): void {
  test("the clock, pins, calendar and outbox leave an ESP8266 300 variables", async () => {
    const code = `var clock = require("driftlock").connect();
      var pins = require("driftlock-pins").attach(clock);
      var calendar = require("driftlock-calendar").attach(clock);
      var outbox = require("driftlock-outbox").open(clock);
      pins.pulseEvery(1000, D4, 100);
      calendar.daily("19:00", function () { outbox.send("lamp", "on"); }, { days: [1, 2, 3, 4, 5] });
      clock.every(2000, function () { outbox.send("readings/" + clock.id, JSON.stringify({ at: clock.now() })); });`;
    const { published, errors, variablesPeak } = await runBuilt(
      { board: "ESP8266_4MB", interpreter, id: "sensor-1" },
      code,
      {
        start: "2026-07-01T16:59:30Z",
        timezone: "Europe/Berlin",
        duration: "70s",
        faults: [{ kind: "outage", at: "15s", for: "20s" }],
      },
    );
    expect(errors).toEqual([]);
    expect(published.map(({ topic }) => topic)).toContain("lamp");
    expect(variablesPeak).toBeLessThanOrEqual(1300);
  });
}

describe("the budget", () => budget());
describeOnEspruino("the budget on the interpreter", () => budget(process.env.ESPRUINO_BIN));

test("a drain leaves the clock's bound near an idle board's", async () => {
  const boundMsOf = async (count: number) => {
    const code = `var clock = require("driftlock").connect(), outbox = require("driftlock-outbox").open(clock);
      for (var n = 0; n < ${count}; n++) outbox.send("log", n);
      clock.on("connect", function () { setTimeout(function () {
        var bounds = clock.bounds(); print(outbox.waiting, (bounds.latest - bounds.earliest) / 2); }, 10000); });`;
    const { lines } = await runBuilt({ board: "ESP8266_4MB" }, code, { duration: "45s" });
    return lines[0].split(" ").slice(1).map(Number);
  };
  const [[waiting, drainingMs], [, idleMs]] = [await boundMsOf(200), await boundMsOf(0)];
  expect(waiting).toBeGreaterThan(0);
  expect(waiting).toBeLessThan(160);
  expect(drainingMs).toBeLessThan(2 * idleMs);
});
