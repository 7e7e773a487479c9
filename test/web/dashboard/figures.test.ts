import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { HISTORY_MS, POINTS_MAX, RECENT_POINTS } from "../../../web/dashboard/live-history.js";
import { COLUMNS, measuredErrorOf, selectBoards } from "../../../web/dashboard/columns.js";
import { FleetState, SMALL_FLEET_BOARDS_MAX } from "../../../web/dashboard/fleet-state.js";
import { joinHistories } from "../../../web/dashboard/joined-history.js";
import { headlineTiles, troubledRows } from "../../../web/dashboard/summary.js";
import { stretchesOf } from "../../../web/dashboard/timeline.js";
import { fixedRangeOf, linkTo, nameRange, parseView } from "../../../web/dashboard/view.js";
import * as format from "../../../web/views/format.js";
import { LastDrawing } from "../../../web/views/last-drawing.js";
import { errorReachMs } from "../../../web/views/sync-history.js";
import { NOW_MS, row, sample, snapshot, stored, storedPoint, update } from "../fixtures.js";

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
  test("the band is the error bound, and not half the width of the bounds", () => {
    expect(lampAfter(snapshot(lampAt(0))).bounds).toEqual([{ atMs: 0, lowMs: -3, highMs: 3 }]);
  });

  test("a stored step's band covers its samples on both sides of their mean time", () => {
    const peak = storedPoint(1000, { count: 9, errorBoundMs: { min: 3, mean: 4, max: 40 } });
    const points = [storedPoint(0), peak, storedPoint(2000), storedPoint(3000)];
    const { bounds } = joinHistories(stored({ points }), { bounds: [], measured: [], truth: [] });
    expect(bounds.map(({ highMs }) => highMs)).toEqual([3, 40, 40, 3]);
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

  test("a slow exchange moves neither the scale nor the readout, unless it proves an error", () => {
    const after = (errorMs: number) => {
      const slow = update({ samples: [sample("lamp", 2, { errorMs, rttMs: 100 })] });
      return fleetAfter(snapshot(lampAt(1)), slow).boards.get("lamp");
    };
    const range = { fromMs: 0, toMs: 10 };
    const usualReachMs = errorReachMs(lampAfter(snapshot(lampAt(1))), range);
    expect(errorReachMs(after(48).history, range)).toBe(usualReachMs);
    expect(measuredErrorOf(after(48)).errorMs).toBe(0.25);
    expect(measuredErrorOf(after(60)).errorMs).toBe(60);
  });

  test("in a large fleet, only a board on show keeps a long history", () => {
    const rows = Array.from({ length: SMALL_FLEET_BOARDS_MAX + 1 }, (_, at) => row(`n${at}`));
    const fleet = fleetAfter(snapshot({ rows }));
    fleet.shownIds.add("n0");
    for (let atMs = 0; atMs < 99; atMs++) {
      fleet.apply(update({ samples: [sample("n0", atMs), sample("n1", atMs)] }));
    }
    const lengths = ["n0", "n1"].map((id) => fleet.boards.get(id).history.measured.length);
    expect(lengths).toEqual([99, RECENT_POINTS + 1]);
  });

  test("the stored past ends where the feed begins, and its outages are gaps", () => {
    const past = stored({
      points: [0, 2000, 12_000, 14_000].map((atMs) => storedPoint(atMs)),
      timeline: [{ atMs: 3000, kind: "condition", condition: "offline" }],
    });
    const joined = joinHistories(past, lampAfter(snapshot(lampAt(14_000, 16_000))));
    expect(bandTimes(joined)).toEqual([0, 2000, "gap", 12_000, 14_000, 16_000]);
  });

  test("the row's condition ends the timeline, whether or not the store has it yet", () => {
    const offline = row("lamp", { condition: "offline", conditionSinceMs: 50 });
    for (const timeline of [[], [{ atMs: 50, kind: "condition", condition: "offline" }]]) {
      expect(stretchesOf(stored({ conditionAtStart: "synced", timeline }), offline, 70)).toEqual([
        { condition: "synced", fromMs: -Infinity, toMs: 50 },
        { condition: "offline", fromMs: 50, toMs: 70 },
      ]);
    }
  });
});

test("a chart is drawn again for a new value, or once its small slides add up to a pixel", () => {
  const last = new LastDrawing();
  const draws = (fromMs: number, values = [1, null]) =>
    last.replace([values], { fromMs, toMs: fromMs + 1000 }, 100);
  expect([0, 4, 8, 12, 16].map((fromMs) => draws(fromMs))).toEqual([
    true,
    false,
    false,
    true,
    false,
  ]);
  expect([draws(16, [1, 2]), draws(16, [1, 2]), draws(16, [1])]).toEqual([true, false, true]);
});

describe("the fleet", () => {
  const NO_BOUND = { errorBoundMs: null, errorBoundUntilMs: null };
  const rows = [
    row("lamp10", { boundMs: 1, errorBoundMs: 9 }),
    row("lamp2", { diagnoses: ["power-save"] }),
    row("new", { condition: "unsynced", boundMs: null, ...NO_BOUND }),
    row("sensor", { online: false, boundMs: 50, condition: "asleep", ...NO_BOUND }),
  ];
  const idsOf = (filter: string, column, isReversed = false) => {
    const boards = fleetAfter(snapshot({ rows })).boardsById;
    return selectBoards(boards, filter, { column, isReversed }).map(({ row }) => row.id);
  };

  test("an absent board counts neither as synced nor for the worst bound", () => {
    const [synced, worst] = headlineTiles(rows, snapshot().gateway);
    expect(synced).toMatchObject({ value: "2 of 4", detail: "1 unsynced, 1 asleep" });
    expect(worst).toMatchObject({
      value: "±9.00\u00a0ms",
      detail: "On lamp10. 2 may be further off",
    });
  });

  test("a figure that leaves out drift says so, and is no guarantee", () => {
    const [board] = fleetAfter(
      snapshot({ rows: [row("a", { errorBoundUntilMs: null })] }),
    ).boardsById;
    expect(COLUMNS.bound.text(board)).toBe("±5.00\u00a0ms when heard");
    const skew = { boundMs: 10, boardCount: 2, ageMsMax: 12_000, holdsNow: false };
    expect(headlineTiles(rows, { ...snapshot().gateway, skew })[2]).toMatchObject({
      title: "Worst skew when heard",
      detail: "Any two of 2 with a bound, up to 12\u00a0s ago",
    });
  });

  test("a sleeper needs no attention, and the worst trouble comes first", () => {
    const troubled = troubledRows([...rows, row("late", { condition: "overdue" })]);
    expect(troubled.map(({ id }) => id)).toEqual(["late", "new"]);
  });

  test("the skew is rounded up", () => {
    const gateway = { ...snapshot().gateway, skew: { boundMs: 12.01, boardCount: 2 } };
    expect(headlineTiles(rows, gateway)[2].value).toBe("≤\u00a012.1\u00a0ms");
  });

  test.each([
    [{ offsetMs: -2, errorMs: 10.01 }, "The gateway is within ±12.1\u00a0ms of UTC"],
    [null, "Offset from UTC unknown: its daemon states no error"],
  ])("a synchronised host's tile words the offset %j", (utc, detail) => {
    const gateway = { ...snapshot().gateway, hostSynchronised: true, dateConfirmed: true, utc };
    expect(headlineTiles(rows, gateway)[4].detail).toBe(detail);
  });

  test("a filter finds a diagnosis", () => {
    expect(idsOf("power save", COLUMNS.id)).toEqual(["lamp2"]);
  });

  test("a filter of synced leaves out unsynced, and ids sort by their numbers", () => {
    expect(idsOf(" Synced", COLUMNS.id)).toEqual(["lamp2", "lamp10"]);
  });

  test("unknown figures sort last in both directions", () => {
    expect(idsOf("", COLUMNS.bound)).toEqual(["lamp10", "lamp2", "new", "sensor"]);
    expect(idsOf("", COLUMNS.bound, true)).toEqual(["lamp2", "lamp10", "new", "sensor"]);
  });
});

describe("a view", () => {
  test("survives its link, whatever text it holds", () => {
    const survives = (board: string, filter: string) => {
      const view = { ...parseView(""), board, filter, range: "1000-9000", sort: "-bound" };
      expect(parseView(linkTo(view))).toEqual(view);
    };
    fc.assert(fc.property(fc.string(), fc.string(), survives), { seed: 1 });
  });

  test.each(["soon", "9000-1000", "5-6", `1-${"9".repeat(30)}`])("ignores the range %s", (text) => {
    expect(parseView(`#range=${text}`).range).toBe("5m");
  });

  test.each([0.01, 1e13])("takes a zoom to %d ms, within its limits", (spanMs) => {
    const range = nameRange({ fromMs: NOW_MS - spanMs, toMs: NOW_MS });
    expect(fixedRangeOf({ ...parseView(""), range })).toBeDefined();
  });
});
