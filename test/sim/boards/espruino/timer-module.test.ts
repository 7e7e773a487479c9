import { expect, test } from "vitest";
import { describeOnEspruino, runEspruino } from "../../../support/espruino.js";
import { steady } from "../../run.js";
import { failure, printed, runApp } from "./app.js";

const TIMER = 'var timer = require("timer");';

async function edges(code: string, node = {}) {
  const { log, violations } = await runApp(TIMER + code, node);
  expect(violations).toEqual([]);
  return log.map(
    ({ atMs, pin, value, text }) => `${Math.round(atMs)} ${text ?? `${pin}=${value}`}`,
  );
}

test("an edge comes on the oscillator's time, however busy the script is", async () => {
  const code = `digitalWrite([D4, D5], 0);
    timer.add({ type: "SET", pin: D4, pin2: D5, value: 2, time: 125 });
    timer.add({ type: "EXEC", fn: function () { print("ran"); }, time: 250 });`;
  expect(await edges(code, { oscillator: steady(250_000), handlerTime: "1s" })).toEqual([
    "100 D5=1",
    "1000 ran",
  ]);
});

test("a task repeats until it is removed", async () => {
  const code = `var id = timer.add({ type: "EXEC", fn: function () { D4.toggle(); }, time: 10, interval: 20 });
    setTimeout(timer.remove, 60, id);`;
  expect(await edges(code)).toEqual(["10 D4=1", "30 D4=0", "50 D4=1"]);
});

test("a pulse follows the pin's last, and waits for a slot", async () => {
  const code = "for (var n = 0; n < 9; n++) digitalPulse(D4, 1, [10, 10]); print('queued');";
  const seen = await edges(code);
  expect(seen).toContain("30 queued");
  expect(seen.at(-1)).toBe("180 D4=1");
});

test.each([
  // Its counter is already past the new alarm, so the pulse ends at once.
  ["ESP32", ["70 D5=1", "70 D5=0", "290 D4=1"]],
  ["ESP8266_4MB", ["70 D5=1", "80 D5=0", "300 D4=1"]],
])("on an %s, a task that takes the head of a running queue", async (board, expected) => {
  const code = `D4.reset(); timer.add({ type: "SET", pin: D4, value: 1, time: 300 });
    setTimeout(function () { digitalPulse(D5, 1, 10); }, 70);`;
  expect(await edges(code, { board })).toEqual(expected);
});

test("a task's time counts from when the timer was last set", async () => {
  const code = `D4.reset(); var id = timer.add({ type: "SET", pin: D4, value: 0, time: 300 });
    setTimeout(function () { print(timer.get(id).time); }, 70);`;
  expect(await edges(code)).toEqual(["70 300"]);
});

test("an ESP8266's timer cannot wait for long", async () => {
  const cause = await failure("digitalPulse(D4, 1, 2000)", "ESP8266_4MB");
  expect(cause).toContain("waits at most 1677 ms");
});

test.each([
  ['for (var n = 0; n < 16; n++) timer.add({ type: "EXEC", fn: print, time: 5000 })', "at most 15"],
  ['timer.add({ type: "EXEC", fn: print, time: 3600e3 })', "at most 2147483 ms ahead"],
  ["digitalPulse(D4, 1, 3600e3)", "at most 2147483 ms ahead"],
  ['timer.add({ type: "EXEC", fn: print, interval: 0.001 })', "interval below 0.01 ms"],
  ["digitalPulse(D4, 1, -1)", "less than 0"],
  ['timer.add({ type: "SET", pin: D4, value: 1, time: 1 })', "Call digitalWrite(D4, 0) first"],
  ['timer.add({ type: "SET", pin: D34, value: 1, time: 1 })', "D34 cannot be an output"],
])("%s fails", async (code, cause) => {
  expect(await failure(TIMER + code)).toContain(cause);
});

const SLOTS = `${TIMER} D4.reset();
  function add(options) { try { return timer.add(options); } catch (error) { return error.message.slice(0, 22); } }
  function set() { return add({ type: "set", pin: D4, value: 1, time: 60000, interval: 5 }); }
  print(set(), set(), set(), timer.remove(1), set(), timer.remove(1), 1 in timer.list(), timer.get(1), set());
  print(Object.keys(timer.get(0)).join(), timer.get(0).pins[0], timer.get(0).interval);
  print([{ type: "SET" }, { type: "EXEC" }, { type: "STEP" }, { pinned: D4 }].map(add).join("|").slice(0, 84));
  for (var n = 4; n < 15; n++) set();
  print(timer.list().length);
  for (n = 0; n < 15; n++) timer.remove(n);`;
const SLOTS_SAID = [
  "0 1 2 true 3 false false undefined 1",
  "id,value,pins,type,time,interval D4 5",
  "`pin` required for SET|`ptr` or `fn` required|Unsupported timer type|Unknown option ",
  "15",
];

test("a task takes the lowest free slot", async () => {
  expect(await printed(SLOTS)).toEqual(SLOTS_SAID);
});

describeOnEspruino("on the real interpreter", () => {
  test("a task takes the lowest free slot", async () => {
    expect(await runEspruino(SLOTS)).toEqual(SLOTS_SAID);
  });
});
