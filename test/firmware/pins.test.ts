import { describe, expect, test } from "vitest";
import { simulate } from "../../sim/campaign/simulate.js";
import { Random } from "../../sim/physics/random.js";
import { resolveScenario } from "../../sim/scenario/resolve.js";
import { START_MS } from "../sim/run.js";
import { describeOnEspruino } from "../support/espruino.js";

interface Edge {
  atMs: number;
  pin: string;
  value: number;
}

const BOARDS = ["ESP32", "ESP8266_4MB", "NODEMCU_LUA"];
/** The clock's own error, soon after a sync, is most of this. */
const ERROR_MS_MAX = 3;

/** `code` reads the same in both languages. `T` is the run's start, and `A` and `B` are D4 and D5. */
async function run(board: string, code: string, scenario = {}, interpreter?: string) {
  const isLua = board === "NODEMCU_LUA";
  const text = `A = ${isLua ? 4 : "D4"}; B = ${isLua ? 5 : "D5"}; T = ${START_MS};
    clock = require("driftlock").connect(); pins = require("driftlock-pins").attach(clock); ${code}`;
  const resolved = await resolveScenario({
    duration: "30s",
    start: new Date(START_MS).toISOString(),
    nodes: [{ id: "a", board }],
    ...scenario,
  });
  const modules = ["driftlock", "driftlock-pins"];
  for (const node of resolved.nodes) node.app = { path: "app", code: text, sourceMap: "", modules };
  const edges: Edge[] = [];
  const texts: string[] = [];
  const { violations } = simulate(
    { ...resolved, interpreter },
    {
      onLog(record) {
        if ("pin" in record) edges.push({ ...record, atMs: record.atMs - START_MS });
        if ("text" in record) texts.push(record.text);
      },
    },
  );
  const timesOf = (value: number, pin = "D4") =>
    edges.filter((edge) => edge.pin === pin && edge.value === value).map(({ atMs }) => atMs);
  return { edges, texts, timesOf, errors: violations.map(({ message }) => message) };
}

function expectTimes(timesMs: number[], expectedMs: number[], errorMsMax = ERROR_MS_MAX): void {
  const matched = timesMs.map((timeMs, index) =>
    Math.abs(timeMs - expectedMs[index]) <= errorMsMax ? expectedMs[index] : timeMs,
  );
  expect(matched).toEqual(expectedMs);
}

const series = (fromMs: number, stepMs: number, length: number) =>
  Array.from({ length }, (_, index) => fromMs + index * stepMs);
const gapsOf = (timesMs: number[]) => timesMs.slice(1).map((ms, index) => ms - timesMs[index]);
const between = (timesMs: number[], fromMs: number, untilMs: number) =>
  timesMs.filter((timeMs) => timeMs > fromMs && timeMs < untilMs);

describe.each(BOARDS)("on %s", (board) => {
  const isLua = board === "NODEMCU_LUA";
  const fn = (code: string) => (isLua ? `function() ${code} end` : `function () { ${code} }`);
  const at = (timeMs: number, code: string) => `clock.at(T + ${timeMs}, ${fn(code)});`;
  const repeat = (count: number, code: string) =>
    isLua ? `for n = 0, ${count - 1} do ${code} end;` : `for (n = 0; n < ${count}; n++) {${code}}`;

  test("pulses keep their time through a stall and an outage", async () => {
    const { timesOf, errors } = await run(board, "pins.pulseEvery(1000, A, 100);", {
      faults: [
        { at: "14700ms", kind: "stall", for: "500ms" },
        { at: "18s", kind: "outage", for: "10s" },
      ],
    });
    expect(errors).toEqual([]);
    expectTimes(between(timesOf(1), 9500, 29_500), series(10_000, 1000, 20));
    expectTimes(between(timesOf(0), 9500, 29_500), series(10_100, 1000, 20));
  });

  test("two pins pulse together, and quickly", async () => {
    const code = "pins.pulseEvery(200, A, 1); pins.pulseEvery(200, B, 50);";
    const { timesOf, errors } = await run(board, code);
    expect(errors).toEqual([]);
    for (const pin of ["D4", "D5"]) {
      // Only one of a NodeMCU's pins has the hardware timer.
      const rises = between(timesOf(1, pin), 9900, 19_900);
      expectTimes(rises, series(10_000, 200, 50), isLua ? 30 : ERROR_MS_MAX);
    }
  });

  test("more writes than the timer holds all come, in whatever order they were asked for", async () => {
    const writes = repeat(16, "pins.writeAt(T + 16375 - n * 25, A, n % 2);");
    const { timesOf, errors } = await run(board, at(15_000, writes));
    expect(errors).toEqual([]);
    expectTimes(timesOf(1), series(16_000, 50, 8));
    expectTimes(timesOf(0), series(16_025, 50, 8));
  });

  test("writes for one moment come in the order of their calls", async () => {
    const code = "pins.writeAt(T + 15000, A, 1); pins.writeAt(T + 15000, A, 0);";
    const { edges } = await run(board, code);
    expect(edges.map(({ value }) => value)).toEqual([1, 0]);
  });

  test("a time that has passed is written at once, with a warning", async () => {
    const { timesOf, texts } = await run(board, at(15_000, "pins.writeAt(T, A, true);"));
    expectTimes(timesOf(1), [15_040], 40);
    expect(texts.join()).toMatch(/an edge is 150\d\d ms overdue/);
  });

  test("a cancel stops an armed edge, any number of times, and frees its slot", async () => {
    const cancelled = repeat(20, "pins.writeAt(clock.now() + 500, A, 1)();");
    const code = at(15_000, `${cancelled} pins.writeAt(T + 17000, B, 1);`);
    const { timesOf, errors } = await run(board, code);
    expect([errors, timesOf(1)]).toEqual([[], []]);
    expectTimes(timesOf(1, "D5"), [17_000]);
  });

  test("a cancel after the edge harms no other", async () => {
    const late = "pins.writeAt(T + 15500, B, 1); stop(); stop();";
    const { timesOf } = await run(
      board,
      `stop = pins.writeAt(T + 15000, A, 1); ${at(15_100, late)}`,
    );
    expectTimes([...timesOf(1), ...timesOf(0), ...timesOf(1, "D5")], [15_000, 15_500]);
  });

  test.each([14_900, 14_985, 14_992, 14_997, 15_000, 15_100])(
    "a pulse that is cancelled at %i ms leaves its pin low",
    async (timeMs) => {
      const code = `stop = pins.pulseEvery(1000, A, 400); ${at(timeMs, "stop();")}`;
      const last = (await run(board, code, { duration: "18s" })).edges.at(-1);
      expect(last?.value).toBe(0);
      expect(last?.atMs).toBeLessThan(timeMs + 60);
    },
  );

  test.each(["-1h", "-1300ms", "-1900ms", "1700ms", "1h"])(
    "after a step of %s, pulses are never two periods apart, nor within half of one",
    async (by) => {
      const { timesOf, errors } = await run(board, "pins.pulseEvery(1000, A, 800);", {
        duration: "70s",
        faults: [{ at: "15s", kind: "gateway-step", by }],
      });
      const rises = timesOf(1);
      expect(errors).toEqual([]);
      expect(Math.min(...gapsOf(rises))).toBeGreaterThan(500);
      expect(Math.max(...gapsOf([...rises, 70_000]))).toBeLessThan(2000);
      const widthsMs = timesOf(0).map((timeMs, index) => timeMs - rises[index]);
      expectTimes(widthsMs.slice(5), series(800, 0, widthsMs.length - 5));
      const stepMs = by.endsWith("ms") ? Number.parseInt(by) : 0;
      const lastMs = (rises.at(-1) as number) + stepMs;
      expectTimes([lastMs], [Math.round(lastMs / 1000) * 1000]);
    },
  );

  test("whatever befalls it, a pulse comes once, ends low, and leaves other edges alone", async () => {
    for (let seed = 1; seed <= Number(process.env.PINS_SEEDS ?? 6); seed++) {
      const random = Random.fromSeed(seed);
      const periodMs = [200, 500, 1000, 3000][random.below(4)];
      const widthMs = Math.ceil(periodMs * (0.05 + 0.9 * random.next()));
      const soon = () => `${5000 + random.below(20_000)}ms`;
      const faults = [
        { at: soon(), kind: "gateway-step", by: `${random.below(8000) - 4000 || 1}ms` },
        { at: soon(), kind: "stall", for: `${1 + random.below(2000)}ms` },
        { at: soon(), kind: "gateway-step", by: `${random.below(8000) - 4000 || 1}ms` },
      ];
      const stopMs = 35_000 + random.below(5000);
      const writes = repeat(4, `pins.writeAt(T + ${stopMs - 300} + n * 200, B, (n + 1) % 2);`);
      const code = `stop = pins.pulseEvery(${periodMs}, A, ${widthMs}); ${writes} ${at(stopMs, "stop();")}`;
      const { timesOf, errors } = await run(board, code, { duration: "52s", seed, faults });
      const [rises, falls] = [timesOf(1), timesOf(0)];
      const counts = [falls.length, timesOf(1, "D5").length, timesOf(0, "D5").length];
      expect([errors, counts], `seed ${seed}`).toEqual([[], [rises.length, 2, 2]]);
      expect(Math.min(...gapsOf(rises)), `seed ${seed}`).toBeGreaterThan(
        periodMs / 2 - ERROR_MS_MAX,
      );
      const highMs = Math.max(...falls.map((timeMs, index) => timeMs - rises[index]));
      expect(highMs, `seed ${seed}`).toBeLessThan(widthMs + 2200);
    }
  });

  test("a write follows a step, and comes once", async () => {
    const code =
      "pins.writeAt(T + 14000, B, 1); pins.writeAt(T + 14100, B, 0); pins.writeAt(T + 50000, A, 1);";
    const { timesOf } = await run(board, code, {
      duration: "90s",
      faults: [{ at: "15s", kind: "gateway-step", by: "-30s" }],
    });
    expectTimes([...timesOf(1, "D5"), ...timesOf(1)], [14_000, 80_000]);
  });

  test.each([
    ["pins.writeAt(0 / 0, A, 1)", "bad time"],
    ['pins.writeAt("5", A, 1)', "bad time"],
    ["pins.writeAt(T, A)", "bad level"],
    ["pins.writeAt(T, clock.config.pin, 1)", "bad pin"],
    ["pins.pulseEvery(1, A, 0.5)", "bad period"],
    ["pins.pulseEvery(100, A, 100)", "bad width"],
    ["pins.pulseEvery(100, A)", "bad width"],
  ])("%s throws", async (code, cause) => {
    expect((await run(board, code, { duration: "3s" })).errors.join()).toContain(cause);
  });
});

test.each(["ESP32", "ESP8266_4MB"])(
  "on %s, digitalPulse and the edges keep their times",
  async (board) => {
    const code =
      "pins.pulseEvery(1000, A, 100); setInterval(function () { digitalPulse(B, 1, 20); }, 99);";
    const { timesOf } = await run(board, code, { duration: "2min" });
    expectTimes(between(timesOf(1), 9500, 119_500), series(10_000, 1000, 110));
    const widthsMs = timesOf(0, "D5").map((timeMs, index) => timeMs - timesOf(1, "D5")[index]);
    expectTimes(widthsMs, series(20, 0, widthsMs.length), 2);
  },
);

test("a board that cannot keep up says so", async () => {
  const { texts } = await run("ESP8266_4MB", "pins.pulseEvery(5, A, 1);", { duration: "5s" });
  expect(texts.join()).toContain("Late pulses are skipped");
});

test("an edge is armed anew when the clock slews", async () => {
  // The step is too small for a board to step, and the write is armed whenever the news comes.
  const code =
    "for (n = 0; n < 60; n++) pins.writeAt(T + 15000 + n * 700, A, n % 2); setWatch(function (e) { print(clock.now(e.time) - T); }, A, { repeat: true });";
  const { texts } = await run("ESP32", code, {
    duration: "1min",
    faults: [
      { at: "15s", kind: "gateway-step", by: "-600ms" },
      { at: "16s", kind: "gateway-restart", for: "1s" },
    ],
  });
  expectTimes(texts.map(Number), series(15_700, 700, 59), 1);
});

test("setTime moves no edge", async () => {
  const { timesOf } = await run("ESP32", "pins.pulseEvery(1000, A, 100);", {
    faults: [
      { at: "14700ms", kind: "clock-step", by: "1h" },
      { at: "20700ms", kind: "clock-step", by: "-30min" },
    ],
  });
  expectTimes(between(timesOf(1), 9500, 29_500), series(10_000, 1000, 20));
});

test("peers pulse together", async () => {
  const nodes = [{ id: "a", count: 2 }];
  const scenario = { nodes, sync: "peer", duration: "1min" };
  const { timesOf, errors } = await run("ESP32", "pins.pulseEvery(1000, A, 100);", scenario);
  const gapsMs = gapsOf(timesOf(1).slice(-40)).sort((a, b) => a - b);
  expect(errors).toEqual([]);
  expectTimes(gapsMs, [...series(0, 0, 20), ...series(1000, 0, 19)], 10);
});

describeOnEspruino("on the real interpreter", () => {
  test.each(["ESP32", "ESP8266_4MB"])(
    "an %s has the same edges as in the default engine",
    async (board) => {
      // The stop is clear of the exchange before it, whose work depends on the digits of its times.
      const code = `var stop = pins.pulseEvery(500, A, 100);
      clock.at(T + 3070, function () { stop(); pins.writeAt(T + 3500, A, 1); digitalPulse(B, 1, 20); });`;
      const real = await run(board, code, { duration: "4s" }, process.env.ESPRUINO_BIN);
      const emulated = await run(board, code, { duration: "4s" });
      expect(real.errors).toEqual([]);
      expectTimes(real.timesOf(1).slice(-3), [2500, 3000, 3500]);
      expectTimes(real.timesOf(0), emulated.timesOf(0), 0.01);
    },
  );
});
