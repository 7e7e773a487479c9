/** Each board's memory against its pool, and how busy it is. */
import type { BoardLoad } from "../../sim/results/report/load-recorder.js";
import type { PageBoard, RunDetail } from "../../sim/results/report/page-data.js";
import { formatCount, UNKNOWN } from "../views/format.js";
import type { TimeRange } from "../views/sync-history.js";
import { type BoardLane, LanesPanel } from "./lanes-panel.js";
import { leftOut, note, section } from "./parts.js";
import type { Section } from "./run-view.js";
import type { Column } from "./table.js";
import { boardPages } from "./board-pages.js";
import { highest, stepsOf } from "./series.js";

const BOARDS_PER_PAGE = 3;
const LANE_HEIGHT = 56;
/** Leaves room for the pool's name above its line. */
const HEADROOM = 1.35;
const BUSY_SCALES = [0.1, 1, 10, 100];
const HELP =
  "Memory is read between handlers, so the peak in the table of boards can be higher. " +
  "Busy is the share of a second spent in handlers, at the board's estimated speed.";

export const loadSection: Section = (view) => {
  const { load } = view.run.parts;
  if (!load) return undefined;
  let shown: BoardLoad[] = [];
  const panel = new LanesPanel(view, {
    title: "Memory in use, and time in handlers",
    lanes: (range) => shown.flatMap((board) => [memoryLane(board, range), busyLane(board, range)]),
    read: (atMs, range) =>
      shown.map((board) => readBoard(board, atMs, range)).join("; ") || "no board has such an id",
  });
  const paging = { size: BOARDS_PER_PAGE, label: "Load of board" };
  const controls = boardPages(view, load.items, paging, (page) => {
    shown = page;
    panel.draw();
  });
  const rest = leftOut(load, "first boards, failures leading,");
  return section("load", "Memory and load", controls, panel.element, note(HELP), rest);
};

/** For the table of boards. It sorts by the share of the pool. */
export function peakMemoryColumn({ parts }: RunDetail): Column<PageBoard> {
  const pools = new Map(parts.load?.items.map(({ node, pool }) => [node, pool]));
  const peakOf = (board: PageBoard): number | null => board.heapPeakBytes ?? board.variablesPeak;
  return {
    title: "Peak memory",
    cell: (board) => {
      const peak = peakOf(board);
      const unit = board.heapPeakBytes === null ? "variables" : "bytes";
      return peak === null ? UNKNOWN : describeUse(peak, pools.get(board.id), unit);
    },
    figure: (board) => (peakOf(board) ?? 0) / (pools.get(board.id) ?? Number.MAX_SAFE_INTEGER),
  };
}

function describeUse(used: number, pool: number | null | undefined, unit: string): string {
  return `${formatCount(used)}${pool ? ` of ${formatCount(pool)}` : ""} ${unit}`;
}

function memoryLane(board: BoardLoad, range: TimeRange): BoardLane {
  const { node, unit, pool, memory, isPeakSoFar } = board;
  const most = highest(memory, undefined, range) ?? 1;
  // Against a pool this far off, a leak would look flat.
  const isRoomy = pool === null || most < pool / 4;
  const top = isRoomy ? most : pool;
  const beyond = isRoomy && pool !== null ? `, of ${formatCount(pool)}` : "";
  const what = unit === "bytes" ? "heap bytes" : unit;
  return {
    label: `${node}: ${what} ${isPeakSoFar ? "at their peak so far" : "in use"}${beyond}`,
    board: node,
    height: LANE_HEIGHT,
    steps: [stepsOf(memory, "bound")],
    scale: { low: 0, high: Number((top * HEADROOM).toPrecision(2)), format: formatCount },
    limit: isRoomy ? undefined : { value: pool, text: `pool of ${formatCount(pool)}` },
  };
}

function busyLane({ node, busyPercent }: BoardLoad, range: TimeRange): BoardLane {
  const top = highest(busyPercent, undefined, range) ?? 0;
  const high = BUSY_SCALES.find((scale) => scale >= top) ?? 100;
  return {
    label: `${node}: busy`,
    board: node,
    height: LANE_HEIGHT / 1.5,
    steps: [stepsOf(busyPercent, "truth")],
    scale: { low: 0, high, format: (percent) => `${percent}%` },
  };
}

function readBoard(board: BoardLoad, atMs: number | undefined, range: TimeRange): string {
  const { node, unit, pool } = board;
  const [used, busy] = [board.memory, board.busyPercent].map((each) => highest(each, atMs, range));
  const figures = [
    used !== null && describeUse(used, pool, unit),
    busy !== null && `${busy}% busy`,
  ].filter(Boolean);
  if (figures.length === 0) return `${node} is off`;
  return `${node} ${atMs === undefined ? "up to " : ""}${figures.join(", ")}`;
}
