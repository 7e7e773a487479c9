import { describe, expect, test } from "vitest";
import { scratchFolder } from "../../scenario/scratch.js";
import { CONNECT, run, steady } from "../../run.js";

const write = scratchFolder();
const TOO_DEEP = "Too much recursion";

async function printed(code: string, node = {}, rest = {}) {
  const result = await run({ nodes: [{ code, oscillator: steady(), ...node }], ...rest });
  expect(result.violations).toEqual([]);
  return result.texts;
}

async function failure(code: string, node = {}) {
  const result = await run({ nodes: [{ code, ...node }] });
  expect(result).toMatchObject({ ok: false, broken: ["app"] });
  return result.violations[0].message;
}

describe("globals", () => {
  test.each([
    ["an implicit global", 'count = typeof count === "undefined" ? 1 : count + 1', "count"],
    ["a global set through this", "(function () { this.n = (this.n || 0) + 1; })()", "n"],
    ["a member of Math", "Math.n = (Math.n || 0) + 1", "Math.n"],
    ["a prototype", "Array.prototype.n = ([].n || 0) + 1", "[].n"],
  ])("%s stays on its own board", async (_name, change, read) => {
    expect(await printed(`${change}; print(${read});`, { count: 3 })).toEqual(["1", "1", "1"]);
    const host = globalThis as Record<string, unknown>;
    expect([host.count, host.n, Object(Math).n, Object([]).n]).toEqual(Array(4).fill(undefined));
  });

  test("declarations are members of global, and the other way round", async () => {
    const code = `var a = 1; function f() { return this.a; } global.a++; global.b = 5
      print(a, f(), global.f === f, JSON.stringify({ b }), typeof nothing, new this.Date(0).getHours())`;
    expect(await printed(code)).toEqual(['2 2 true {"b":5} undefined 0']);
  });

  test("what Espruino lacks is absent", async () => {
    const code = "print(typeof Map, typeof Math.trunc, typeof [].flat, typeof Object.freeze)";
    expect(await printed(code)).toEqual(["undefined undefined undefined undefined"]);
  });

  test.each([
    ["I2C1.setup()", "I2C1"],
    ['require("http")', "http"],
    ["E.FFT([])", "E.FFT"],
  ])("%s fails by name", async (code, name) => {
    expect(await failure(code)).toContain(`not emulated: ${name}`);
  });

  test.each([
    ["Serial2.setup(9600)", "exports.Serial2"],
    ["SPI1.setup()", "exports.SPI1"],
    ['require("heatshrink")', "exports.heatshrink"],
  ])("%s says which stub to write", async (code, hint) => {
    expect(await failure(code)).toContain(`"stubs: FILE", a script that sets ${hint}`);
  });

  test("a name that no board has is the script's own mistake", async () => {
    expect(await failure("tpyo()")).toMatch(/app.js:1:1: ReferenceError: "tpyo" is not defined/);
  });

  test("the firmware sees a global that the app replaces", async () => {
    const code = `var real = setTimeout, calls = 0;
      setTimeout = function (f, ms, a, b) { calls++; return real(f, ms, a, b); };
      ${CONNECT} print(calls, global.setTimeout === setTimeout);`;
    expect(await printed(code)).toEqual(["1 true"]);
  });

  test("each board has its own time zone", async () => {
    const code = (hours: number) =>
      `E.setTimeZone(${hours}); setTimeout(() => print(new Date(0).getHours()), 9)`;
    const { texts } = await run({ nodes: [{ code: code(1) }, { code: code(9) }] });
    expect(texts.sort()).toEqual(["1", "9"]);
  });

  test("each board has its own seeded Math.random", async () => {
    const draw = (seed: number) => printed("print(Math.random())", { count: 2 }, { seed });
    const first = await draw(1);
    expect(await draw(1)).toEqual(first);
    expect(new Set([...first, ...(await draw(2))]).size).toBe(4);
  });
});

describe("quirks", () => {
  test.each([
    ["print(Math.round(-2.5), JSON.stringify(undefined))", "-3 null"],
    ["print(JSON.stringify([0.1 + 0.2, 1 / 3]))", "[0.3,0.33333333333]"],
    [
      'print(JSON.stringify({ "0.1234567890123": [-2 / 3, 1e-7 / 3, \'"0.1234567890123\'] }))',
      '{"0.1234567890123":[-0.66666666666,3.33333333333e-8,"\\"0.1234567890123"]}',
    ],
    ['print(E.toString(65, [66, "c"], { data: 68, count: 2 }), E.CRC32("abc"))', "ABcDD 891568578"],
    ["print(new Date(0).toString(), getTime())", "Thu Jan 1 1970 00:00:00 GMT+0000 0"],
    ["print({ a: 1, b: [1, 2] })", '{ "a": 1, \n  "b": [ 1, 2 ]\n }'],
    ['print("caf\\xc3\\xa9")', "café"],
  ])("%s", async (code, text) => {
    expect(await printed(code)).toEqual([text]);
  });

  test("emit and promises wait for the handler to return", async () => {
    const code = `var o = {}; o.on("x", print); o.emit("x", "event");
      Promise.all([1, Promise.resolve(2)]).then(print); print("first");`;
    expect(await printed(code)).toEqual(["first", "event", "[ 1, 2 ]"]);
  });

  test("clearTimeout(undefined) throws", async () => {
    expect(await failure("clearTimeout(undefined)")).toContain("clearTimeout(undefined)");
  });

  test("Espruino WiFi has no setConfig, and its setTime drops the fraction", async () => {
    const code = 'setTime(5.7); print(typeof require("Wifi").setConfig, getTime())';
    expect(await printed(code, { board: "ESPRUINOWIFI" })).toEqual(["undefined 5"]);
  });
});

describe("time", () => {
  test("timers run on the board's oscillator, and setTime does not move them", async () => {
    const code = "setTimeout(function () { print(getTime()); }, 5000); setTime(100);";
    const { log } = await run({ nodes: [{ code, oscillator: steady(250_000) }] });
    expect(log[0].atMs).toBeCloseTo(4000, 2);
    expect(Number(log[0].text)).toBeCloseTo(105, 5);
  });

  test("getTime moves in steps of the resolution", async () => {
    const oscillator = { ...steady(), resolution: "10ms" };
    const code = "setTimeout(function () { print(getTime()); }, 25)";
    expect(await printed(code, { oscillator })).toEqual(["0.03"]);
  });

  test("a busy-wait takes time, and the log stays in order", async () => {
    const waits = 'while (getTime() < 2); print("waited");';
    const { log } = await run({
      nodes: [{ code: waits }, { code: 'setTimeout(print, 1000, "x")' }],
    });
    expect(log.map(({ text, atMs }) => [text, Math.round(atMs)])).toEqual([
      ["x", 1000],
      ["waited", 2000],
    ]);
  });

  test("handlerTime holds up the next handler", async () => {
    const code = "setTimeout(print, 1, 1); setTimeout(print, 1, 2);";
    const { log } = await run({ nodes: [{ code, handlerTime: "5ms" }] });
    expect(log.map(({ atMs }) => atMs)).toEqual([5, 10]);
  });

  test.each([
    ["ESP32", "ESP32"],
    ["ESP8266_4MB", 'require("ESP8266")'],
  ])("%s sleeps on its sleep oscillator, and keeps only Storage", async (board, chip) => {
    const code = `var flash = require("Storage"), boots = (flash.readJSON("boots") || 0) + 1;
      flash.writeJSON("boots", boots); flash.write("same", "text");
      print(boots, typeof ram, getTime()); ram = 1;
      ${chip}.deepSleep(5e6); print("never");`;
    const oscillator = { sleep: steady(250_000) };
    const { log, texts, nodes } = await run({ nodes: [{ code, board, oscillator }] });
    expect(texts).toEqual(["1 undefined 0", "2 undefined 0", "3 undefined 0"]);
    expect(log[2].atMs).toBeCloseTo(8000, 1);
    expect(nodes[0]).toMatchObject({ flashWrites: 4, status: "off" });
  });
});

test("a manual watchdog resets a board that stops kicking it", async () => {
  const code = 'print("boot"); E.enableWatchdog(4, false); setTimeout(E.kickWatchdog, 3000);';
  const { log } = await run({ nodes: [{ code, oscillator: steady() }] });
  expect(log.map(({ atMs }) => Math.round(atMs))).toEqual([0, 7100]);
});

describe("pins", () => {
  test("a scenario may use a pin's alias, and the log gives its own name", async () => {
    const { ok, log } = await run({
      nodes: [{ code: "setWatch(function () { LED.set(); }, D0)" }],
      inputs: [{ at: "1s", node: "a", pin: "BTN1", value: 1 }],
      expect: { pinExclusive: "LED1" },
    });
    expect([ok, log]).toEqual([true, [{ atMs: 1000, node: "a", pin: "D2", value: 1 }]]);
  });

  test("a wire carries an edge, stamped when it came and not when it was handled", async () => {
    const { log } = await run({
      nodes: [
        { code: "setTimeout(function () { digitalPulse(D4, 1, 5); }, 1000)", oscillator: steady() },
        {
          code: 'setWatch(function (e) { print(e.time.toFixed(4)); }, D5, { edge: "falling" })',
          oscillator: steady(),
        },
      ],
      wires: [{ from: "a.D4", to: "b.D5", delay: "2ms" }],
      faults: [{ at: "500ms", kind: "stall", node: "b", for: "2s" }],
    });
    expect(log.map((each) => [Math.round(each.atMs), each.value ?? each.text])).toEqual([
      [1000, 1],
      [1005, 0],
      [2500, "1.0070"],
    ]);
  });

  test("inputs drive analog and debounced pins", async () => {
    const code = `setWatch(function (e) { print(e.state, analogRead("D34")); }, D5,
      { repeat: true, debounce: 50 });`;
    const levels = Object.entries({ "1000ms": 1, "1010ms": 0, "1020ms": 1, "3s": 0 });
    const inputs = [
      { at: "0s", pin: "D34", value: 0.25 },
      ...levels.map(([at, value]) => ({ at, pin: "D5", value })),
    ].map((input) => ({ ...input, node: "a" }));
    expect(await printed(code, {}, { inputs })).toEqual(["true 0.25", "false 0.25"]);
  });

  test("boards that answer each other without end are stopped", async () => {
    const code = "setWatch(function () { D4.toggle(); }, D5, true); D4.set();";
    const wires = [{ from: "a.D4", to: "a.D5" }];
    const { violations } = await run({ nodes: [{ code }], wires });
    expect(violations[0].message).toMatch(/^app.js:1:.* handlers ran within a second/);
  });

  test("a pin wakes an ESP32 from deepSleepExt0, unless its power is off", async () => {
    const levels = Object.entries({ "1s": 0, "2s": 1, "4s": 0, "6s": 1 });
    const { log } = await run({
      nodes: [{ code: "print(D4.read()); ESP32.deepSleepExt0(D4, !D4.read())" }],
      inputs: levels.map(([at, value]) => ({ at, node: "a", pin: "D4", value })),
      faults: [{ at: "5s", kind: "crash", node: "a" }],
    });
    expect(log.map(({ atMs, text }) => `${atMs} ${text}`)).toEqual([
      "0 false",
      "2100 true",
      "4100 false",
    ]);
  });

  test("a watch may put the board to sleep", async () => {
    const code = 'print("boot"); setWatch(function () { ESP32.deepSleep(1e6); }, D5)';
    const inputs = [{ at: "1s", node: "a", pin: "D5", value: 1 }];
    expect(await printed(code, {}, { inputs })).toEqual(["boot", "boot"]);
  });
});

test("stubs supply globals and modules", async () => {
  const stubCode = `exports.I2C1 = { id: 1 }; exports.BME280 = { id: 2 }; var SPI1 = { id: 3 };
    Modules.addCached("DHT22", function () { exports.id = 4; });`;
  const code = 'print(I2C1.id, require("BME280").id, SPI1.id, require("DHT22").id)';
  expect(await printed(code, { stubCode })).toEqual(["1 2 3 4"]);
});

describe("a failing app", () => {
  test.each([
    ["an error", "setTimeout(function () {\n  print(Math.PI, null.x);\n}, 5)", "app.js:2:23: Type"],
    ["a thrown string", '\n\nthrow "no"', "app.js:3:7: no"],
    ["a rejection", 'Promise.reject(\nnew Error("no"))', "app.js:2:1: Error: no"],
    ["a clock callback", `${CONNECT} clock.on("sync", function () {\nmissing(); })`, "app.js:2:"],
    ["an endless loop", "\nwhile (true) try { for (;;); } catch (e) {}", "app.js:2:"],
  ])("is reported for %s", async (_name, code, expected) => {
    expect(await failure(code)).toContain(expected);
  });

  test.each([
    ["nested loops", "for (var i = 0; i < 1e9; i++)\nfor (var j = 0; j < 1e9; j++);", "never"],
    ["recursion", "\nfunction f() { f(); }\nf()", TOO_DEEP],
    ["recursion that catches", "\nfunction f() { try { f(); } catch (e) { f(); } }\nf()", TOO_DEEP],
    ["recursion in finally", "\nfunction f() { try { f(); } finally { f(); } }\nf()", TOO_DEEP],
    ["recursion through sort", "\nfunction f() { [2, 1].sort(f); }\nf()", TOO_DEEP],
    ["recursion through replace", '\nfunction f() { "a".replace(/a/, f); }\nf()', TOO_DEEP],
    ["recursion through JSON", "\nfunction f() { JSON.stringify({ toJSON: f }); }\nf()", TOO_DEEP],
    [
      "recursion that branches",
      "\nvar f = (n) => n < 2 ? 1 : f(n - 1) + f(n - 2);\nf(99)",
      "never",
    ],
    ["a loop that prints", "\nwhile (true) print(getTime());", "never"],
    ["events", 'var o = {};\no.on("x", () => { o.emit("x"); });\no.emit("x")', "never"],
    ["promises", "\nfunction f() { Promise.resolve().then(f); }\nf()", "never"],
    ["its own pin", "\nsetWatch(function () { D4.toggle(); }, D4, true);\nD4.set()", "never"],
  ])("that is stuck in %s is stopped at its line", async (name, code, cause) => {
    // Any other board would run out of memory first.
    const node = { board: name.startsWith("recursion") ? "LINUX" : "ESP32" };
    expect(await failure(code, node)).toMatch(new RegExp(`^app.js:2:\\d+: .*${cause}`));
  });

  test("is not one whose promises catch a thousand throws", async () => {
    const code = `var count = 0; function fail() { throw 1; }
      function next() { if (++count < 1100) Promise.resolve().then(fail).catch(next); else print(count); }
      next();`;
    expect(await printed(code, { board: "LINUX" })).toEqual(["1100"]);
  });

  test("is traced through the build to its TypeScript line", async () => {
    const source =
      "type N = number;\n\nconst f = (n: N) => {\n  E.FFT([n]);\n};\nsetTimeout(f, 9);";
    const { violations } = await run({ nodes: [{ app: write("app.ts", source) }] });
    expect(violations[0].message).toMatch(/app\.ts:4:\d+: Error: not emulated: E\.FFT/);
  });
});
