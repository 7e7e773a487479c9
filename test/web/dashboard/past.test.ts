import { expect, test } from "vitest";
import { COLUMNS } from "../../../web/dashboard/columns.js";
import { explainCondition } from "../../../web/dashboard/condition.js";
import { FleetState } from "../../../web/dashboard/fleet-state.js";
import { joinHistories } from "../../../web/dashboard/joined-history.js";
import { refreshMsOf } from "../../../web/dashboard/refresh.js";
import { boardTiles, troubledRows } from "../../../web/dashboard/summary.js";
import { describeTotals, firstEventMs, stretchesOf } from "../../../web/dashboard/timeline.js";
import { NOW_MS, row, sample, snapshot, stored, storedPoint } from "../fixtures.js";

const enter = (atMs: number, condition: string) => ({ atMs, kind: "condition", condition });
const plain = (text: string) => text.replaceAll("\u00a0", " ");

function lampWith(...timesMs: number[]) {
  const fleet = new FleetState();
  fleet.apply(snapshot({ rows: [row("lamp")], samples: timesMs.map((ms) => sample("lamp", ms)) }));
  return fleet.boards.get("lamp");
}

test("a row that has been synced all along does not paint over a gap, in the strip or the totals", () => {
  const timeline = [enter(0, "synced"), enter(20_000, "not recorded"), enter(30_000, "synced")];
  const stretches = stretchesOf(stored({ timeline }), row("lamp", { conditionSinceMs: 0 }), 50_000);
  expect(plain(describeTotals(stretches, { fromMs: 5000, toMs: 50_000 }))).toBe(
    "synced 35 s · not recorded 10 s",
  );
});

test("a range that lies within a gap shows only that", () => {
  const past = stored({ fromMs: 22_000, toMs: 28_000, conditionAtStart: "not recorded" });
  const stretches = stretchesOf(past, row("lamp", { conditionSinceMs: 0 }), 50_000);
  expect(stretches.map(({ condition }) => condition)).toEqual(["not recorded"]);
});

test.each(["offline", "not recorded"])(
  "no band crosses a time that was %s before the page opened",
  (condition) => {
    const past = stored({
      points: [storedPoint(0)],
      timeline: [enter(1000, condition), enter(13_000, condition)],
    });
    const { bounds } = joinHistories(past, lampWith(10_000, 12_000, 30_000, 32_000).history);
    const timesMs = bounds.map(({ atMs, lowMs }) => (lowMs === null ? "gap" : atMs));
    expect(timesMs).toEqual([0, "gap", 10_000, 12_000, "gap", 30_000, 32_000]);
  },
);

test("a new board's chart begins with the board, not with the gateway", () => {
  expect(
    firstEventMs(stored({ timeline: [{ atMs: 5, kind: "era", era: 1 }, enter(900, "synced")] })),
  ).toBe(900);
});

test("a year's timeline is loaded again within seconds, and sooner once the row has changed", () => {
  const year = { fromMs: NOW_MS - 365 * 86_400_000, toMs: NOW_MS + 3000 };
  const shown = stored({ stepMs: 17.5 * 3_600_000, points: [storedPoint(0)] });
  expect(refreshMsOf(shown, row("lamp"), year)).toBe(15_000);
  expect(refreshMsOf(shown, row("lamp", { conditionSinceMs: NOW_MS + 1000 }), year)).toBe(2000);
});

test("a measured error says how old it is", () => {
  const lamp = lampWith(NOW_MS);
  expect(COLUMNS.error.text(lamp, NOW_MS + 20_000)).not.toContain("ago");
  expect(plain(COLUMNS.error.text(lamp, NOW_MS + 50_000))).toMatch(/µs, 50 s ago$/);
  const tile = boardTiles(lamp, NOW_MS + 20_000).find(({ title }) => title === "Measured error");
  expect(plain(tile.detail)).toContain("20 s ago");
});

test("a synced board that has rebooted needs attention, and a boot loop comes first", () => {
  const rows = troubledRows([
    row("well"),
    row("once", { reboots: 1, rebootedMs: NOW_MS, diagnoses: ["rebooted"] }),
    row("gone", { condition: "offline" }),
    row("loop", { reboots: 4, rebootedMs: NOW_MS, diagnoses: ["boot-loop"] }),
  ]);
  expect(rows.map(({ id }) => id)).toEqual(["loop", "gone", "once"]);
  expect(explainCondition(rows[0], NOW_MS)).toMatch(/^Rebooted 4 times, last at /);
});

test("a gap of one coarse step breaks the band, and is marked on the chart", () => {
  const points = [0, 100_000, 290_000].map((atMs) => storedPoint(atMs, { spanMs: 100_000 }));
  const timeline = [enter(140_000, "not recorded"), enter(260_000, "synced")];
  const joined = joinHistories(stored({ stepMs: 100_000, points, timeline }), lampWith().history);
  expect(joined.bounds.map(({ lowMs }) => lowMs === null)).toEqual([false, false, true, false]);
  expect(joined.unrecorded).toMatchObject([{ fromMs: 140_000, toMs: 260_000 }]);
});
