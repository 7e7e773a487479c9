import { describe, expect, onTestFinished, test, vi } from "vitest";
import { World } from "../../../../../sim/engine/world.js";
import type { Board } from "../../../../../sim/boards/espruino/board.js";
import { Memory } from "../../../../../sim/boards/espruino/memory/memory.js";
import { formatRun } from "../../../../../sim/results/output/table.js";
import { simulate } from "../../../../../sim/campaign/simulate.js";
import { resolveScenario } from "../../../../../sim/scenario/resolve.js";
import { AT_SPEED, CONNECT, runWithPeak } from "../../../run.js";

const ESP8266 = { board: "ESP8266_4MB" };
const ORDER = `${CONNECT} var order = require("driftlock-order").attach(clock);`;
const BUZZ = `${ORDER} setInterval(function () { order.publish("buzz", 1); }, 5000);
  order.subscribe("buzz", function () {});`;

async function breach(code: string, node = {}, rest = {}) {
  const result = await runWithPeak({ nodes: [{ code, ...ESP8266, ...node }], ...rest });
  expect(result.broken).toEqual(["memory"]);
  expect(result.nodes[0].status).toBe("off");
  return result.violations[0];
}

/** What a statement adds to `process.memory().usage`. */
async function growth(statement: string, node: object = ESP8266) {
  const code = `var kept, before; function go() { ${statement} }
    before = process.memory().usage + 0.5; before = process.memory().usage + 0.5;
    go(); console.log(process.memory().usage + 0.5 - before);`;
  const { texts, violations } = await runWithPeak({ nodes: [{ code, ...node }] });
  expect(violations).toEqual([]);
  return Number(texts[0]);
}

describe("a value takes what it does on a 32-bit interpreter with 12-byte variables", () => {
  const fill = (key: string, value: string) =>
    `kept = {}; for (var i = 10; i < 26; i++) kept[${key}] = ${value};`;
  test.each([
    ["16 small numbers", fill('"k" + i', "i"), 17],
    ["16 large numbers", fill('"k" + i', "i + 100000"), 33],
    ["16 of those under 12-character keys", fill('"long-name-" + i', "i + 100000"), 49],
    ["a Uint32Array(16)", "kept = new Uint32Array(16);", 9],
    ["1,000 characters", 'kept = "x".repeat(1000);', 125],
    ["whole numbers that are floats", "kept = [Math.floor(1.5), Math.floor(2.5)];", 5],
  ])("%s", async (_name, statement, variables) => {
    expect(await growth(statement)).toBe(variables);
  });
});

describe("what is free", () => {
  test("text that stays in Storage", async () => {
    const code = `var storage = require("Storage");
      for (var at = 0; at < 20000; at += 100) storage.write("font", "x".repeat(100), at, 20000);
      var font = storage.read("font"); console.log(font.length);`;
    expect(await runWithPeak({ nodes: [{ code, ...ESP8266 }] })).toMatchObject({
      ok: true,
      texts: ["20000"],
    });
  });

  test("a stub's own data, but not the app's that it keeps", async () => {
    const stubCode = `var held = [], table = new Float64Array(5000);
      exports.bus = { keep: function (value) { held.push(value); } };`;
    expect(await growth("bus.keep(1);", { ...ESP8266, stubCode })).toBe(0);
    expect(await growth("bus.keep(new Uint8Array(1200));", { ...ESP8266, stubCode })).toBe(103);
  });

  test("garbage", async () => {
    const code = "for (var i = 0; i < 2000; i++) new Int16Array(600).fill(i);";
    const { ok, nodes } = await runWithPeak({ nodes: [{ code, ...ESP8266 }] });
    expect([ok, nodes[0].variablesPeak! < 300]).toEqual([true, true]);
  });
});

describe("running out", () => {
  test.each([
    ["an array that is keyed by time", "var log = [];", "log[1.9e12 + n] = n"],
    ["an array's names", "var log = [];", 'log["k" + n] = n'],
    ["a built-in global", "Math.log = [];", "Math.log.push(n)"],
    ["a built-in prototype", "String.prototype.log = [];", '"".log.push(n)'],
    ["a built-in module", 'var wifi = require("Wifi"); wifi.log = [];', "wifi.log.push(n)"],
  ])("in %s", async (_name, setUp, store) => {
    await breach(`${setUp} for (var n = 0; n < 2000; n++) ${store};`);
  });

  test("names no place in the firmware", async () => {
    const { message } = await breach(`${CONNECT} var log = [];
      setInterval(function () { log.push(1.5); }, 20);`);
    expect(message).toMatch(/^Out of memory: .* Most are in `log`/);
  });

  test("in a value that is made only to be measured", async () => {
    await breach('var line = "1,".repeat(1000); console.log(line.split(",").length);');
  });

  test("names the line, the time and what holds the most", async () => {
    const { atS, message } = await breach(`${CONNECT} var blocks = [];
      setInterval(function () { blocks.push(new Int16Array(600)); }, 100);`);
    expect(atS).toBeGreaterThan(0.7);
    expect(atS).toBeLessThan(1.2);
    expect(message).toMatch(/^app.js:2:\d+: Out of memory: all 1600 .* Most are in `blocks` \(/);
  });

  test.each([
    [
      "a closure's variable that nothing reads",
      "function make() { var big = new Uint8Array(6000); return function () {}; } var a = [make(), make(), make(), make()];",
      "`big` in make()",
    ],
    ["an undeclared global", "log = []; for (;;) log.push(0.5);", "`log`"],
    [
      "data within one handler",
      "function f() { var rows = []; while (rows.length < 900) rows.push({}); } f();",
      "`rows` in f()",
    ],
    ["text that doubles", 'var text = "x"; for (;;) text += text;', "`text`"],
    ["one huge array", "new Array(1e9).fill(0);", "the calls under way"],
    ["a loop that catches", "var a = []; for (;;) try { a.push({}); } catch (e) {}", "`a`"],
    ["recursion", "function f() { f(); } f();", "the calls under way"],
    ["timers that breed", "function f() { setInterval(f, 10); } f();", "timers"],
    ["watches", "for (;;) setWatch(print, D4);", "watches"],
    [
      "events that breed",
      'var o = {}; o.on("x", function () { o.emit("x"); o.emit("x"); }); o.emit("x");',
      "waiting events",
    ],
    ["bound values", "var a = []; for (;;) a.push(print.bind(null, new Uint8Array(900)));", "`a`"],
    ["promises", "var p = new Promise(function () {}); for (;;) p.then(print);", "`p`"],
    ["alarms", `${CONNECT} for (;;) clock.at(4e12, print);`, "the module driftlock"],
  ])("is caught in %s", async (_name, code, holder) => {
    expect((await breach(code)).message).toContain(`Most are in ${holder}`);
  });

  test("stops a board whose pool has no end, before the host's memory does", async () => {
    const code = "var a = []; for (;;) a.push(new Uint8Array(60000));";
    expect((await breach(code, { board: "LINUX" })).message).toContain("all 1000000 variables");
  });

  test("comes at the right time in a leak over days", async () => {
    const app = (kept: string) => `${CONNECT} var days = [];
      setInterval(function () { days.push(${kept}); if (days.length > most) days.pop(); }, 600000);`;
    const steady = await runWithPeak({
      duration: "1h",
      nodes: [{ code: `var most = 0; ${app("0.5")}`, ...ESP8266 }],
    });
    const expectedS = ((1600 - steady.nodes[0].variablesPeak!) / 2) * 600;
    const { atS } = await breach(`var most = 1e6; ${app("0.5")}`, {}, { duration: "72h" });
    expect(expectedS).toBeGreaterThan(2 * 86_400);
    expect(atS / expectedS).toBeGreaterThan(0.95);
    expect(atS / expectedS).toBeLessThan(1.08);
  });

  test("is caught in one handler, long after the board has settled", async () => {
    const code = `${CONNECT} clock.every(1000, function () {});
      setTimeout(function () { var a = []; while (a.length < 600) a.push(0.5); }, 3000000);`;
    expect((await breach(code, {}, { duration: "1h" })).atS).toBeCloseTo(3000, -1);
  });
});

describe("an ESP8266", () => {
  const lamps = (code: string, count: number, duration = "1min") =>
    runWithPeak({ duration, nodes: [{ id: "lamp", count, code, ...ESP8266, ...AT_SPEED }] });

  test.each([
    [
      "the clock and a small app",
      `${CONNECT} clock.every(1000, function () { clock.publish("t", "1"); });`,
      1,
    ],
    ["order, hearing three boards", BUZZ, 4],
  ])("fits %s", async (_name, code, count) => {
    expect((await lamps(code, count)).violations).toEqual([]);
  });

  test.each([
    ["order among twenty-four", BUZZ, 24],
    [
      "a replica",
      `${ORDER} require("driftlock-group").join(order, "room").replicate("sum", 0, function (sum, n) { return sum + n; }).submit(1);`,
      1,
    ],
  ])("does not fit %s", async (_name, code, count) => {
    expect((await lamps(code, count, "20s")).broken).toContain("memory");
  });
});

test.each(["ESP8266_4MB", "ESP32C3"])(
  "with no peak wanted, an %s in a group runs out at the same moment",
  async (board) => {
    const code = `${CONNECT} require("driftlock-group").join(require("driftlock-order").attach(clock), "g");
      var kept = []; setInterval(function () { kept.push("x".repeat(200)); }, 50);`;
    const written = { duration: "20s", nodes: [{ code, board }] };
    const [full, quick] = [
      await runWithPeak(written),
      await runWithPeak(written, { wantsPeak: false }),
    ];
    expect(full.broken).toEqual(["memory"]);
    expect(quick.violations).toEqual(full.violations);
    expect(quick.nodes).toEqual([{ ...full.nodes[0], variablesPeak: null }]);
  },
);

test("a board that only keeps time is soon no longer followed", async () => {
  const made = vi.spyOn(Memory.prototype, "made");
  onTestFinished(() => made.mockRestore());
  await runWithPeak({ duration: "30min" });
  const firstCount = made.mock.calls.length;
  made.mockClear();
  await runWithPeak({ duration: "2h" });
  expect(made.mock.calls.length).toBeLessThan(1.5 * firstCount);
});

test("the table gives the peak against the pool, and an observer may read the use", async () => {
  const scenario = await resolveScenario({ duration: "1min", nodes: [{ id: "a", ...ESP8266 }] });
  const result = simulate(scenario);
  const peak = result.nodes[0].variablesPeak!;
  expect(formatRun("one", scenario, result)).toContain(`${peak}/1600`);

  const world = new World(scenario, {});
  const uses: number[] = [];
  world.run([{ second: ({ board }) => void uses.push((board as Board).variablesInUse()) }]);
  expect(uses).toHaveLength(60);
  expect(Math.min(...uses)).toBeGreaterThan(500);
  expect(Math.max(...uses)).toBeLessThan(peak - 100);
});
