import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { HISTORY_MS, POINTS_MAX } from "../../web/dashboard/board-history.js";
import { COLUMNS, selectBoards } from "../../web/dashboard/columns.js";
import { conditionOf } from "../../web/dashboard/condition.js";
import { FleetState } from "../../web/dashboard/fleet-state.js";
import { headlineTiles } from "../../web/dashboard/summary.js";
import * as format from "../../web/views/format.js";
import { errorReachMs } from "../../web/views/sync-history.js";
import { NOW_MS, row, sample, snapshot, update } from "./fixtures.js";

function fleetAfter(...messages) {
  const fleet = new FleetState();
  for (const message of messages) fleet.apply(message);
  return fleet;
}

const lampAt = (...timesMs: number[]) => ({
  rows: [row("lamp")],
  samples: timesMs.map((atMs) => sample("lamp", atMs)),
});
const lampAfter = (...messages) => fleetAfter(...messages).boards.get("lamp").history;
const bandTimes = ({ bounds }) => bounds.map(({ atMs, lowMs }) => (lowMs === null ? "gap" : atMs));

describe("formatting", () => {
  test.each([
    [format.formatMs(0.0421), "42.1 µs"],
    [format.formatMs(1500), "1.50 s"],
    [format.formatMs(null), "–"],
    [format.formatSignedMs(-2), "−2.00 ms"],
    [format.formatSignedMs(0), "0"],
    [format.formatBound(2.001), "±2.01 ms"],
    [format.formatBound(0.7), "±700 µs"],
    [format.formatPpm(-11.44), "−11.4 ppm"],
    [format.formatPpm(15_000.4), "+15,000 ppm"],
    [format.formatAge(-5), "just now"],
    [format.formatAge(119_000), "1 min ago"],
  ])("%s", (actual, expected) => {
    expect(actual.replaceAll("\u00a0", " ")).toBe(expected);
  });

  test("a bound is never shown tighter than it is", () => {
    const holds = (boundUs: number) => {
      const [, figure, unit] = /±(\S+)\s(\S+)/.exec(format.formatBound(boundUs / 1000));
      return (
        Math.round(Number(figure.replace(",", "")) * { µs: 1, ms: 1e3, s: 1e6 }[unit]) >= boundUs
      );
    };
    fc.assert(fc.property(fc.integer({ min: 1, max: 50_000_000 }), holds), { seed: 1 });
  });
});

describe("a board's history", () => {
  test("bounds that reach further ahead of now() mean that the board may be further behind", () => {
    expect(lampAfter(snapshot(lampAt(0))).bounds).toEqual([{ atMs: 0, lowMs: -3, highMs: 1 }]);
  });

  test("an outage is a gap, though the exchange before it is reported after it", () => {
    const offline = update({ rows: [row("lamp", { online: false, lastHeardMs: 2000 })] });
    const history = lampAfter(snapshot(lampAt(0)), offline, update(lampAt(2000, 9000, 11_000)));
    expect(bandTimes(history)).toEqual([0, 2000, "gap", 9000, 11_000]);
  });

  test("a long silence is a gap, and a long interval is not", () => {
    const history = lampAfter(snapshot(lampAt(0, 16_000, 300_000, 600_000)));
    expect(bandTimes(history)).toEqual([0, 16_000, "gap", 300_000, 600_000]);
  });

  test("times still rise after the gateway's clock is set back", () => {
    expect(bandTimes(lampAfter(snapshot(lampAt(0, 2000, 4000, 1000))))).toEqual([0, 1000]);
  });

  test("it is limited by age and by count", () => {
    const every = (gapMs: number) => Array.from({ length: 5000 }, (_, index) => index * gapMs);
    expect(lampAfter(snapshot(lampAt(...every(1)))).measured).toHaveLength(POINTS_MAX);
    expect(lampAfter(snapshot(lampAt(...every(1000)))).measured).toHaveLength(
      HISTORY_MS / 1000 + 1,
    );
  });

  test("a removal or a new snapshot forgets the board", () => {
    expect(fleetAfter(snapshot(lampAt(0)), update({ removedIds: ["lamp"] })).boards.size).toBe(0);
    expect(fleetAfter(snapshot(lampAt(0)), snapshot()).boards.size).toBe(0);
  });

  test("one wild exchange does not flatten the band, but true error is never cut off", () => {
    const wild = sample("lamp", 0, { errorMs: 900, latestOffsetMs: 900 });
    const history = lampAfter(snapshot({ ...lampAt(), samples: [wild] }), update(lampAt(1, 2, 3)));
    const range = { fromMs: 0, toMs: 10 };
    expect(errorReachMs(history, range)).toBeLessThan(25);
    history.addTruth({ id: "lamp", atMs: 2, errorMs: -70 });
    expect(errorReachMs(history, range)).toBeGreaterThan(70);
  });
});

describe("the fleet", () => {
  const rows = [
    row("lamp10", { boundMs: 9 }),
    row("lamp2"),
    row("new", { status: "unsynced", boundMs: null }),
    row("sensor", { online: false, boundMs: 50, asleepUntilMs: NOW_MS + 1 }),
  ];
  const idsOf = (filter: string, column, isReversed = false) => {
    const boards = [...fleetAfter(snapshot({ rows })).boards.values()];
    return selectBoards(boards, filter, { column, isReversed }, NOW_MS).map(({ row }) => row.id);
  };

  test("an absent board counts neither as synced nor for the worst bound", () => {
    const [synced, worst] = headlineTiles(rows, snapshot().gateway);
    expect(synced).toMatchObject({ value: "2 of 4", detail: "1 unsynced, 1 asleep" });
    expect(worst.detail).toContain("lamp10");
  });

  test("a board that oversleeps is offline", () => {
    expect(conditionOf(rows[3], NOW_MS + 2)).toBe("offline");
  });

  test("a filter of synced leaves out unsynced, and ids sort by their numbers", () => {
    expect(idsOf(" Synced", COLUMNS.id)).toEqual(["lamp2", "lamp10"]);
  });

  test("unknown figures sort last in both directions", () => {
    expect(idsOf("", COLUMNS.bound)).toEqual(["sensor", "lamp10", "lamp2", "new"]);
    expect(idsOf("", COLUMNS.bound, true)).toEqual(["lamp2", "lamp10", "sensor", "new"]);
  });
});
