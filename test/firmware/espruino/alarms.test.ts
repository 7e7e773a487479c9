/** Alarms on boards that take time: prompt, never early, and out of the way of the exchanges. */
import { expect, test } from "vitest";
import { AT_SPEED, CONNECT, run, START_MS } from "../../sim/run.js";

const SLOW = { board: "ESP8266_4MB", link: "quiet", ...AT_SPEED };

function printLateness(periodMs: number) {
  return `clock.every(${periodMs}, function (ms) { var s = getTime(); print(clock.now(s) - ms); });`;
}

test("at a Pico's speed no tick waits for an exchange, and the requests keep their pace", async () => {
  const { texts, nodes, violations } = await run({
    duration: "10min",
    nodes: [{ ...SLOW, code: CONNECT + printLateness(1000) }, SLOW],
  });
  const lateMs = texts.slice(10).map(Number);
  expect(violations).toEqual([]);
  expect(lateMs.length).toBeGreaterThan(580);
  expect(lateMs.sort((a, b) => a - b)[lateMs.length >> 1]).toBeLessThan(5);
  expect(Math.max(...lateMs)).toBeLessThan(20);
  expect(Math.abs(nodes[0].requests - nodes[1].requests)).toBeLessThanOrEqual(2);
});

test("a peer's ticks are as prompt", async () => {
  const { texts, violations } = await run({
    sync: "peer",
    duration: "1min",
    nodes: [{ ...SLOW, code: CONNECT + printLateness(1000) }, SLOW],
  });
  const lateMs = texts.map(Number).sort((a, b) => a - b);
  expect(violations).toEqual([]);
  expect(lateMs[0]).toBeGreaterThan(0);
  expect(lateMs[lateMs.length >> 1]).toBeLessThan(5);
});

test("ticks that leave no room for an exchange do not thin out the requests", async () => {
  const { nodes, violations } = await run({
    duration: "5min",
    nodes: [{ ...SLOW, code: `${CONNECT} clock.every(50, function () {});` }, SLOW],
  });
  expect(violations).toEqual([]);
  expect(Math.abs(nodes[0].requests - nodes[1].requests)).toBeLessThanOrEqual(2);
});

test("a fleet that shares its ticks does not come to ask at one instant", async () => {
  const code = `${CONNECT} clock.every(1000, function () {});
    clock.on("", function () { print(clock.now() % 1000); });`;
  const { texts } = await run({ duration: "10min", nodes: [{ ...SLOW, id: "a", count: 8, code }] });
  const counts = new Array(20).fill(0);
  for (const text of texts) counts[Math.floor(Number(text) / 50)]++;
  expect(texts.length).toBeGreaterThan(300);
  expect(Math.max(...counts) / texts.length).toBeLessThan(0.15);
});

test.each([
  ["a slew back", "-900ms"],
  ["a slew forward", "900ms"],
  ["a step back", "-3s"],
  ["a step forward", "3s"],
])("no alarm is early across %s", async (_name, by) => {
  const code = `${CONNECT}
    function cue(ms) {
      clock.at(ms + 70, function () { print(clock.now() - ms - 70); });
      clock.whenPast(ms + 140, function () { print(clock.bounds().earliest - ms - 140); });
    }
    clock.every(250, function (ms) { print(clock.now() - ms); cue(ms); });`;
  const { texts, violations } = await run({
    duration: "70s",
    nodes: [{ code }],
    faults: [{ at: "20s", kind: "gateway-step", by }],
  });
  const lateMs = texts.map(Number).sort((a, b) => a - b);
  expect(violations).toEqual([]);
  expect(lateMs.length).toBeGreaterThan(750);
  expect(lateMs[0]).toBeGreaterThan(0);
  // Only those that a correction has just overtaken are late.
  expect(lateMs.at(-20)).toBeLessThan(0.2);
});

test("whenPast waits out a fault that comes after it was set", async () => {
  const { texts } = await run({
    duration: "1min",
    nodes: [
      {
        code: `var setHardwareTime = setTime; ${CONNECT}
          clock.whenPast(${START_MS + 21_000}, function () { print(clock.status()); });
          setTimeout(function () { setHardwareTime(getTime() - 1); clock.now(); }, 20000);`,
      },
    ],
  });
  expect(texts).toEqual(["synced"]);
});

test("every goes on after its callback throws, and stops when that cancels it", async () => {
  const { texts } = await run({
    nodes: [
      {
        code: `${CONNECT} var count = 0;
          var cancel = clock.every(1000, function () {
            print(++count);
            if (count < 3) throw new Error("oops");
            cancel();
          });`,
      },
    ],
  });
  expect(texts).toEqual(["1", "2", "3"]);
});
