import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { parse } from "csv-parse/sync";
import { describe, expect, onTestFinished, test } from "vitest";
import { toCsv, toTrace } from "../../../gateway/history/exports.js";
import { HistoryStore, type News } from "../../../gateway/history/store.js";
import { Fleet } from "../../../gateway/services/fleet/fleet.js";
import type { NodeRow } from "../../../gateway/services/fleet/node-row.js";
import { START_MS } from "../../sim/run.js";
import { row } from "../../web/fixtures.js";
import { scratchFolder } from "../../support/scratch.js";
import { watchScenario } from "../simulated-site.js";

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const YEAR_MS = 365 * DAY_MS;
const NO_NEWS: News = {
  eras: [],
  sampleIds: [],
  samples: [],
  events: [],
  rows: [],
  removedIds: [],
};

function openStore(tierBytesMax?: number[], eventsMax?: number, bytes?: Buffer) {
  const path = join(scratchFolder(), "history.sqlite");
  if (bytes) writeFileSync(path, bytes);
  const store = new HistoryStore(tierBytesMax, eventsMax);
  const rows = store.open(path);
  onTestFinished(() => store.close());
  const take = (news: Partial<News>) => store.take({ ...NO_NEWS, ...news });
  let era = 1;
  const add = (id: string, atMs: number, errorMs = 0, rttMs = 4) =>
    take({
      eras: [{ era, fromMs: atMs, toMs: atMs }],
      sampleIds: [id],
      samples: [atMs, errorMs, 2, 11.5, rttMs, 3, era],
    });
  /** An era with a sample each ten minutes, and a write each two hours. */
  function record(id: string, fromMs: number, forMs: number, errorMs = 0) {
    era += 1;
    for (let ms = 0; ms < forMs; ms += 600_000) {
      add(id, fromMs + ms, errorMs);
      if (ms % (2 * HOUR_MS) === 0) store.write(fromMs + ms);
    }
    store.write(fromMs + forMs);
  }
  const read = (id: string, fromMs: number, forMs: number, points = 500, pass?: number) =>
    store.history({ id, fromMs, toMs: fromMs + forMs, pass }, points);
  return { path, rows, store, take, add, record, read };
}

const total = (counted: { count: number }[]) => counted.reduce((sum, { count }) => sum + count, 0);

describe("samples", () => {
  test.each([
    ["kept whole", undefined],
    ["left only as roll-ups", [3000, 9000, 1e6]],
  ])("%s are each counted once at any zoom, and a peak survives", (_, tierBytesMax) => {
    const { add, record, read } = openStore(tierBytesMax);
    add("a", START_MS + 1000, -250, 700);
    record("a", START_MS, 4 * DAY_MS);
    add("b", START_MS + 4 * DAY_MS);
    add("a", START_MS + 4 * DAY_MS);
    for (const pointsMax of [1, 3, 50, 2000]) {
      const { points, roundTrips } = read("a", START_MS, 4 * DAY_MS, pointsMax);
      expect(points.length).toBeLessThanOrEqual(pointsMax);
      expect(total(points)).toBe(4 * 144 + 2);
      expect(points[0]).toMatchObject({
        errorMs: { min: -250, max: 0 },
        rttMs: { min: 4, max: 700 },
      });
      expect(points.at(-1)?.driftPpm).toEqual({ min: 11.5, mean: 11.5, max: 11.5 });
      expect(roundTrips.filter(({ count }) => count > 0)).toEqual([
        { fromMs: 3, toMs: 5, count: 4 * 144 + 1 },
        { fromMs: 500, toMs: 1000, count: 1 },
      ]);
    }
    expect(read("a", START_MS, HOUR_MS).points[0].spanMs).toBe(tierBytesMax ? DAY_MS : 7200);
  });

  test("the oldest go when the tiers are full, and the file stops growing", () => {
    const { path, store, add, read } = openStore([60_000, 60_000, 60_000]);
    const sizes = [];
    for (let day = 0; day < 60; day++) {
      for (let index = 0; index < 2000; index++)
        add(`b${index % 100}`, START_MS + day * DAY_MS + index);
      store.write(START_MS + day * DAY_MS);
      sizes.push(statSync(path).size);
    }
    expect(sizes[59]).toBeLessThanOrEqual(sizes[20] * 1.1);
    expect(read("b1", START_MS, 50 * DAY_MS).points).toEqual([]);
    expect(total(read("b1", START_MS + 57 * DAY_MS, 3 * DAY_MS).points)).toBe(60);
  });

  test.each([40, -50])("a clock stepped by %i years, and back, deletes nothing", (years) => {
    const { record, read } = openStore();
    const steppedMs = START_MS + years * YEAR_MS;
    record("a", START_MS, 5 * HOUR_MS);
    record("a", steppedMs, 5 * HOUR_MS);
    record("a", START_MS + 5 * HOUR_MS, 5 * HOUR_MS);
    expect(read("a", START_MS, DAY_MS).points).toHaveLength(60);
    expect(read("a", steppedMs, DAY_MS).points).toHaveLength(30);
    expect(total(read("a", 0, 200 * YEAR_MS).points)).toBe(90);
  });

  test.each([1000, 100])("a minute at an interval of %i ms is kept, with every repeat", (ms) => {
    const { add, read } = openStore();
    for (let atMs = 0; atMs < 60_000; atMs += ms / 4) add("a", START_MS + atMs);
    expect(total(read("a", START_MS, HOUR_MS).points)).toBe((4 * 60_000) / ms);
  });

  test("a large fleet at a short interval asks for a write before it runs out of room", () => {
    const { take, store } = openStore();
    const sampleIds = Array.from({ length: 10_000 }, (_, index) => `b${index}`);
    const samples = sampleIds.flatMap(() => [START_MS, 0, 2, 11.5, 4, 3, 1]);
    while (!store.wantsWrite) expect(take({ sampleIds, samples })).toBe(0);
    expect(take({ sampleIds, samples })).toBe(0);
  });

  test("a flood from one board is dropped, and leaves room for the others", () => {
    const { add, read } = openStore();
    const dropped = Array.from({ length: 4000 }, (_, index) => add("flood", START_MS + index));
    expect(dropped.filter(Boolean)).toHaveLength(1000);
    expect(add("a", START_MS)).toBe(0);
    expect(read("a", START_MS, HOUR_MS).points).toHaveLength(1);
  });
});

describe("after a step back", () => {
  /** Errors of 1 ms for 30 hours. Then the clock goes back by 10, and they are 2 ms for 20 more. */
  function repeatHours(tierBytesMax?: number[]) {
    const rig = openStore(tierBytesMax);
    rig.record("a", START_MS, 30 * HOUR_MS, 1);
    rig.record("a", START_MS + 20 * HOUR_MS, 20 * HOUR_MS, 2);
    return rig;
  }
  const countsByPass = (points: { pass: number; count: number }[]) =>
    [1, 2].map((pass) => total(points.filter((point) => point.pass === pass)));

  test.each([
    ["samples", undefined],
    ["hourly roll-ups", [0, 1e6, 1e6]],
    ["daily roll-ups", [0, 0, 1e6]],
  ])("%s of the two passes are never merged, at any zoom", (_, tierBytesMax) => {
    const { read } = repeatHours(tierBytesMax);
    for (const pointsMax of [1, 2, 30, 2000]) {
      const { points } = read("a", START_MS, 2 * DAY_MS, pointsMax);
      expect(countsByPass(points)).toEqual([180, 120]);
      for (const { pass, errorMs } of points)
        expect([errorMs.min, errorMs.max]).toEqual([pass, pass]);
      expect(points.map(({ pass }) => pass)).toEqual(points.map(({ pass }) => pass).sort());
    }
  });

  test("a chosen pass gives each time once", () => {
    const { read } = repeatHours();
    const last = read("a", START_MS, 2 * DAY_MS, 500, Infinity);
    expect(last).toMatchObject({ pass: 2, currentPass: 2, passes: [{ pass: 1 }, { pass: 2 }] });
    expect([countsByPass(last.points), total(last.roundTrips)]).toEqual([[120, 120], 240]);
    expect(countsByPass(read("a", START_MS, 2 * DAY_MS, 500, 1).points)).toEqual([180, 0]);
    expect(read("a", START_MS, HOUR_MS, 500, Infinity)).toMatchObject({ pass: 1, currentPass: 2 });
  });

  test("CSV names each row's pass, and a trace plays one after the other", () => {
    const { store } = repeatHours();
    const range = { id: "a", fromMs: START_MS + 21 * HOUR_MS, toMs: START_MS + 21.2 * HOUR_MS };
    const rows = parse(toCsv("a", store.records(range, 0)), { columns: true });
    expect(rows.map(({ time, pass }) => `${time.slice(11, 16)} ${pass}`)).toEqual([
      "21:00 1",
      "21:10 1",
      "21:00 2",
      "21:10 2",
    ]);
    const trace = parse(toTrace(store.records(range, 0)), { columns: true });
    expect(trace.map(({ time_s, down_ms }) => `${time_s} ${down_ms}`)).toEqual([
      "0 3",
      "600 3",
      "616 4",
      "1216 4",
    ]);
  });

  test.each([false, true])("a timeline is in order of happening (written: %s)", (isWritten) => {
    const { store, take, read } = openStore();
    const enter = (second: number, condition: "synced" | "fault" | "offline", era: number) =>
      [
        "a",
        { atMs: START_MS + second * 1000, kind: "condition", condition },
        era,
      ] as News["events"][0];
    take({
      eras: [
        { era: 1, fromMs: START_MS, toMs: START_MS + 60_000 },
        { era: 2, fromMs: START_MS + 10_000, toMs: START_MS + 40_000 },
      ],
      events: [enter(1, "synced", 1), enter(50, "fault", 1), enter(30, "offline", 2)],
    });
    if (isWritten) store.write(START_MS + 40_000);
    const conditions = (pass?: number) =>
      read("a", START_MS, HOUR_MS, 1, pass).timeline.map(
        (event) => `${event.condition} ${event.pass}`,
      );
    expect(conditions()).toEqual(["synced 1", "fault 1", "offline 2"]);
    expect(conditions(2)).toEqual(["synced 1", "offline 2"]);
    const startOf = (pass: number) =>
      read("a", START_MS + 20_000, HOUR_MS, 1, pass).conditionAtStart;
    expect([startOf(1), startOf(2)]).toEqual(["synced", "fault"]);
  });

  test("a restart begins a pass only if its clock is behind", () => {
    const first = openStore();
    first.record("a", START_MS, 2 * HOUR_MS);
    first.store.close();
    const passAt = (startMs: number) => {
      const { record, read } = openStore(undefined, undefined, readFileSync(first.path));
      record("a", startMs, HOUR_MS);
      return read("a", startMs, HOUR_MS).currentPass;
    };
    expect([HOUR_MS, 2 * HOUR_MS, DAY_MS].map((ms) => passAt(START_MS + ms))).toEqual([2, 1, 1]);
    first.store.open(first.path);
  });
});

describe("a file of format 1", () => {
  // The first release wrote both: 54 hours of a board, in all three tiers, and its export of them.
  const fixture = (name: string) => readFileSync(new URL(name, import.meta.url));
  const bytes = gunzipSync(fixture("format-1.sqlite.gz"));
  const whole = { id: "lamp", fromMs: 0, toMs: START_MS + YEAR_MS };
  const endMs = START_MS + 54 * HOUR_MS + 1_200_000;

  test("opens whole, as the first pass, and again once it is upgraded", () => {
    const { path, rows, store } = openStore(undefined, undefined, bytes);
    store.close();
    expect(store.open(path)).toEqual(rows);
    expect(rows).toMatchObject([{ id: "lamp", driftPpm: 11.5 }]);
    const exported = parse(fixture("format-1.csv"), { columns: true });
    expect(parse(toCsv("lamp", store.records(whole, 0)), { columns: true })).toEqual(
      // It kept half the width of the bounds, and now() may have been at either end of them.
      exported.map((line) => ({
        ...line,
        error_bound_min_ms: "4",
        error_bound_mean_ms: "4",
        error_bound_max_ms: "4",
        pass: "1",
        note: "",
      })),
    );
    expect(store.history(whole, 1)).toMatchObject({
      passes: [{ pass: 1, fromMs: START_MS, toMs: endMs }],
      timeline: [{ kind: "era" }, { kind: "boot" }, { condition: "synced", pass: 1 }],
    });
  });

  test.each([
    [60_000, [164 + 144]],
    [-60_000, [164, 144]],
  ])("goes on from a clock that is %i ms past its end", (byMs, counts) => {
    const { store, record } = openStore(undefined, undefined, bytes);
    record("lamp", endMs + byMs, DAY_MS);
    expect(store.history(whole, 1).points.map(({ count }) => count)).toEqual(counts);
  });

  test("is left as it is if it is damaged", () => {
    const path = join(scratchFolder(), "history.sqlite");
    const damaged = Buffer.from(bytes).fill(0xff, 3 * 8192, 4 * 8192);
    writeFileSync(path, damaged);
    expect(() => new HistoryStore().open(path)).toThrow("damaged");
    expect(readFileSync(path).equals(damaged)).toBe(true);
  });
});

test("ids that look like one number stay apart, through a roll-up and a restart", () => {
  const { path, store, take, add, read } = openStore([0, 0, 1e6]);
  const ids = ["1000", "01000", "1e3", "-0", "0"];
  ids.forEach((id, index) => add(id, START_MS, index));
  take({ rows: ids.map((id) => row(id)) });
  store.write(START_MS);
  expect(ids.map((id) => read(id, START_MS, HOUR_MS).points[0].errorMs.max)).toEqual([
    0, 1, 2, 3, 4,
  ]);
  store.close();
  expect((store.open(path) as NodeRow[]).map(({ id }) => id).sort()).toEqual(ids.toSorted());
});

test("every new board is saved at once, changes take turns, and a forgotten board goes", () => {
  const { path, store, take } = openStore();
  const rows = (rttMs: number) => Array.from({ length: 900 }, (_, n) => row(`b${n}`, { rttMs }));
  for (const rttMs of [1, 2, 3]) {
    take({ rows: rows(rttMs) });
    store.write(START_MS);
  }
  take({ removedIds: ["b7"] });
  store.write(START_MS);
  store.close();
  const saved = store.open(path) as NodeRow[];
  expect(saved.map(({ rttMs }) => rttMs)).toEqual(Array(899).fill(3));
});

test("a restored sleeper stays asleep until it is overdue, and any other board is offline", () => {
  const fleet = new Fleet();
  const heard = { lastHeardMs: START_MS, conditionSinceMs: START_MS };
  const sleep = { condition: "asleep", online: false, asleepUntilMs: START_MS + HOUR_MS } as const;
  const awake = row("lamp", { ...heard, condition: "synced" });
  fleet.restore([awake, row("probe", { ...heard, ...sleep })], {
    timeMs: START_MS,
    monotonicMs: 0,
  });
  fleet.sweep(HOUR_MS);
  expect(fleet.rows().map(({ condition }) => condition)).toEqual(["offline", "asleep"]);
  fleet.sweep(2 * HOUR_MS);
  expect(fleet.row("probe")?.condition).toBe("overdue");
});

test("a timeline has the board's and the gateway's newest events, and the condition before", () => {
  const { store, take, read } = openStore(undefined, 1500);
  for (let second = 0; second < 2000; second++) {
    const atMs = START_MS + second * 1000;
    take({
      eras: [{ era: 1, fromMs: START_MS, toMs: atMs }],
      events: [["a", { atMs, kind: "condition", condition: second % 2 ? "offline" : "synced" }, 1]],
    });
    if (second % 50 === 0) store.write(atMs);
  }
  const era = { atMs: START_MS + 1_500_500, kind: "era", era: 2 } as const;
  take({
    events: [
      ["", era, 1],
      ["b", { atMs: era.atMs, kind: "boot" }, 1],
    ],
  });
  expect(read("a", START_MS + 1_499_500, 1200)).toMatchObject({
    conditionAtStart: "offline",
    timeline: [{ condition: "synced" }, era],
  });
  store.write(START_MS);
  const { timeline, omittedEvents } = read("a", START_MS, HOUR_MS);
  expect(timeline).toHaveLength(1000);
  expect(timeline.at(-1)?.atMs).toBe(START_MS + 1_999_000);
  expect(omittedEvents).toBeGreaterThan(490);
  expect(omittedEvents).toBeLessThan(501);
});

describe("exports", () => {
  const whole = (id: string) => ({ id, fromMs: START_MS, toMs: START_MS + DAY_MS });

  test("a formula stays text in CSV, and a negative figure stays a number", () => {
    const { store, add } = openStore();
    add("-A1-B2", START_MS + 5, -1.25);
    const [first] = parse(toCsv("-A1-B2", store.records(whole("-A1-B2"), 0)), { columns: true });
    expect(first).toMatchObject({
      id: "'-A1-B2",
      time: "2030-01-01T00:00:00.005Z",
      error_min_ms: "-1.25",
      drift_mean_ppm: "11.5",
      bound_max_ms: "2",
      error_bound_max_ms: "3",
    });
  });

  test("a recorded board's trace replays with the same drift, delays and diagnosis", async () => {
    async function recordRun(node: object, duration: string) {
      const { store, take, read } = openStore();
      const { findings, result } = await watchScenario(
        { duration, nodes: [{ ...node }] },
        {
          addEvent() {},
          addSample({ id, atMs, errorMs, rttMs }, driftPpm) {
            if (take({ sampleIds: [id], samples: [atMs, errorMs, 0, driftPpm, rttMs, 0, 1] }) > 0) {
              store.write(atMs);
            }
          },
        },
      );
      expect(result.violations).toEqual([]);
      return { store, findings, late: read("a", START_MS + 600_000, 2_400_000, 1).points[0] };
    }
    const link = { preset: "congested", congestion: { gap: "5min", spell: "10min" } };
    const original = await recordRun({ link, oscillator: { offsetPpm: 37 } }, "1h");
    const trace = join(scratchFolder(), "a.trace.csv");
    writeFileSync(trace, toTrace(original.store.records(whole("a"), 0)));
    const replay = await recordRun({ trace }, "55min");

    expect(Math.abs(replay.late.driftPpm.mean - 37)).toBeLessThan(1.5);
    expect(replay.late.rttMs.mean / original.late.rttMs.mean).toBeCloseTo(1, 0.6);
    // It is half of the way down minus the way up, so this shows that they were not swapped.
    expect(Math.abs(original.late.errorMs.mean)).toBeGreaterThan(3);
    expect(replay.late.errorMs.mean / original.late.errorMs.mean).toBeCloseTo(1, 0.3);
    expect([original.findings, replay.findings]).toEqual([["a congested"], ["a congested"]]);
  });
});
