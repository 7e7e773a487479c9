import { expect, test } from "vitest";
import { CONNECT, run, START_MS, steady } from "../run.js";

const NARRATOR = `${CONNECT} print("boot");
  ["sync", "fault", "connect", "disconnect"].forEach(function (event) {
    clock.on(event, function () { print(event); });
  });
  clock.on("step", function (byMs) { print("step " + Math.round(byMs / 1000)); });`;

/** What the app hears once a fault at 100 s has struck, without repeats, and when. */
async function story(fault: object, extraCode = "") {
  const result = await run({
    duration: "6min",
    nodes: [{ code: NARRATOR + extraCode, oscillator: steady() }],
    faults: [{ at: "100s", ...fault }],
  });
  expect(result.violations).toEqual([]);
  const later = result.log.filter(({ atMs, text }) => atMs >= 100_000 && text);
  const events = later.map(({ text }) => text).filter((text, i, all) => text !== all[i - 1]);
  const firstS = (event: string) => (later.find(({ text }) => text === event)?.atMs ?? NaN) / 1000;
  return { ...result, events, firstS };
}

test.each(["outage", "gateway-restart"])("%s closes the socket at once", async (kind) => {
  const { events, firstS } = await story({ kind, for: "1min" });
  expect(events).toEqual(["disconnect", "connect", "sync"]);
  expect(firstS("disconnect")).toBeLessThan(100.1);
  expect(firstS("connect")).toBeGreaterThan(160);
});

test("half-open is noticed only by a deadline", async () => {
  const { events, firstS } = await story({ kind: "half-open", for: "1min" });
  expect(events).toEqual(["disconnect", "connect", "sync"]);
  expect(firstS("disconnect")).toBeGreaterThan(105);
  expect(firstS("connect")).toBeGreaterThan(160);
});

test("gateway-stop leaves the broker up, and starts a new era", async () => {
  const era = `var last; clock.on("sync", function () {
    print(clock.bounds().era > last ? "a later era" : "an era"); last = clock.bounds().era; });`;
  const { events, firstS } = await story({ kind: "gateway-stop", for: "1min" }, era);
  expect(events).toEqual(["sync", "a later era"]);
  expect(firstS("sync")).toBeGreaterThan(160);
});

test.each([
  [{ kind: "reboot" }, 100],
  [{ kind: "crash", for: "1min" }, 160],
])("%o starts the script again", async (fault, bootS) => {
  const { events, firstS } = await story(fault);
  expect(events).toEqual(["boot", "connect", "sync"]);
  expect(firstS("boot")).toBe(bootS);
});

test("sleep is timed by the sleep oscillator", async () => {
  const { firstS } = await story({ kind: "sleep", for: "1min" });
  expect(firstS("boot")).not.toBeCloseTo(160, 2);
  expect(firstS("boot")).toBeCloseTo(160, -1.2);
});

test("a crash with no end drops the pins, and owes no progress", async () => {
  const { events, log, nodes } = await story({ kind: "crash" }, "D4.set();");
  expect([events, nodes[0].status]).toEqual([[], "off"]);
  expect(log.at(-1)).toEqual({ atMs: 100_000, node: "a", pin: "D4", value: 0 });
});

test("a stall holds timers, which then catch up in a burst", async () => {
  const { log } = await story({ kind: "stall", for: "5500ms" }, 'setInterval(print, 1010, "x");');
  const ticks = log.filter(({ text, atMs }) => text === "x" && atMs > 100_000 && atMs <= 105_500);
  expect(ticks.map(({ atMs }) => atMs)).toEqual(Array(5).fill(105_500));
});

test("clock-step calls the wrapped setTime, and time is unharmed", async () => {
  const raw = "setTimeout(function () { print(Math.round(getTime())); }, 200000);";
  const { events, nodes } = await story({ kind: "clock-step", by: "-1h" }, raw);
  expect(events).toEqual(["-3400"]);
  expect(nodes[0].errorMaxMs).toBeLessThan(20);
});

test("a large drift gives a fault, then a recovery", async () => {
  const { events } = await story({ kind: "drift", byPpm: 100_000, for: "6s" });
  expect(events).toEqual(["fault", "sync"]);
});

test.each([
  ["1h", ["step 3600"]],
  ["-1h", ["step -3600"]],
  ["700ms", []],
  ["100ms", []],
])("gateway-step by %s gives %o", async (by, expected) => {
  expect((await story({ kind: "gateway-step", by })).events).toEqual(expected);
});

test.each(["up", "down"])("delay %s slows that direction alone", async (direction) => {
  const { log } = await run({
    duration: "1min",
    nodes: [
      {
        code: `${CONNECT} clock.subscribe("in", function () { print("down"); clock.publish("out", ""); });`,
      },
      { code: `${CONNECT} clock.subscribe("out", function () { print("up"); });` },
    ].map((node) => ({ ...node, link: "ideal" })),
    inputs: [{ at: "30s", topic: "in", payload: "" }],
    faults: [{ at: "20s", kind: "delay", node: "a", direction, by: "300ms", for: "20s" }],
  });
  expect(log.filter(({ text }) => text).map(({ atMs }) => atMs)).toEqual(
    direction === "up" ? [30_001, 30_303] : [30_301, 30_303],
  );
});

test("duplicate delivers earlier messages again, even across a reboot", async () => {
  const { texts, violations } = await run({
    duration: "3min",
    nodes: [
      { code: `${CONNECT} print("boot"); clock.subscribe("cmd", function (t) { print(t); });` },
    ],
    inputs: [{ at: "50s", topic: "cmd", payload: "gö" }],
    faults: [
      { at: "51s", kind: "reboot" },
      { at: "51s", kind: "duplicate", for: "1min" },
    ],
  });
  expect(violations).toEqual([]);
  expect(texts.slice(0, 4)).toEqual(["boot", "gö", "boot", "gö"]);
});

test("logged bounds hold the log's own true time", async () => {
  const code = `${CONNECT} clock.every(1000, function () { print(JSON.stringify(clock.bounds())); });`;
  const { log } = await run({ duration: "2min", nodes: [{ code, handlerTime: "5ms" }] });
  expect(log.length).toBeGreaterThan(110);
  for (const { atMs, text } of log) {
    const { earliest, latest } = JSON.parse(text ?? "");
    expect(earliest <= START_MS + atMs && START_MS + atMs <= latest).toBe(true);
  }
});

test("the digest follows the seed and every input, and nothing else", async () => {
  const digest = async (extra = {}) =>
    (await run({ duration: "2min", nodes: [{ count: 3 }], ...extra })).digest;
  const first = await digest();
  expect(await digest()).toBe(first);
  expect(await digest({ seed: 2 })).not.toBe(first);
  expect(await digest({ faults: [{ at: "1min", kind: "reboot", node: "a2" }] })).not.toBe(first);
});
