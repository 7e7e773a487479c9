/** The page of one board. It also serves an id that only the stored history remembers. */
import uPlot from "uplot";
import type { BoardHistory } from "../../gateway/history/types.js";
import type { GatewayStatus } from "../../gateway/http/feed-types.js";
import type { NodeRow } from "../../gateway/services/fleet/node-row.js";
import { byId, setText } from "../views/dom.js";
import {
  formatAge,
  formatAxisMs,
  formatCount,
  formatMoment,
  formatMs,
  formatPpm,
} from "../views/format.js";
import type { TimeRange } from "../views/sync-history.js";
import { showDiagnoses } from "./attention.js";
import { LiveHistory } from "./live-history.js";
import { describeSince, diagnosesOf, explainCondition, showCondition } from "./condition.js";
import { ConsolePanel } from "./console-panel.js";
import { ErrorPanel, showWaiting } from "./error-panel.js";
import { FaultButtons } from "./fault-buttons.js";
import type { Board, FleetState } from "./fleet-state.js";
import { showTiles } from "./tiles.js";
import { firstPointMs, isOfEarlierPass, joinHistories, withBreaks } from "./joined-history.js";
import type { RangePicker } from "./range-picker.js";
import { refreshMsOf } from "./refresh.js";
import { showRoundTrips } from "./round-trips.js";
import type { Router } from "./router.js";
import { SpreadChart, type SpreadFigure } from "./spread-chart.js";
import { historyQuery, type Stored, StoredHistories } from "./stored-histories.js";
import { boardTiles } from "./summary.js";
import { TimeCursor } from "../views/time-cursor.js";
import { describeTotals, firstEventMs, showEventList, showStrip, stretchesOf } from "./timeline.js";

const POINTS = 500;
/** Rather than a hair's breadth of a steady crystal's drift, magnified to fill the chart. */
const DRIFT_SPAN_PPM_MIN = 1;

const DRIFT: SpreadFigure = {
  of: (point) => point.driftPpm,
  format: formatPpm,
  formatAxis: formatCount,
  colour: "accent",
  // A new board's first estimates are wild, and would flatten all that follows.
  settlesWithinMs: 3000,
  range: (least, most) =>
    uPlot.rangeNum(least - DRIFT_SPAN_PPM_MIN / 2, most + DRIFT_SPAN_PPM_MIN / 2, 0.1, true),
};

const ROUND_TRIP: SpreadFigure = {
  of: (point) => point.rttMs,
  format: formatMs,
  formatAxis: formatAxisMs,
  colour: "measured",
  settlesWithinMs: 0,
  range: (_, most) => [0, (most || 1) * 1.1],
};

export class BoardPage {
  private readonly stored: StoredHistories;
  private readonly cursor: TimeCursor;
  private readonly errors: ErrorPanel;
  private readonly spreads: SpreadChart[];
  private readonly faultButtons = new FaultButtons();
  private readonly console = new ConsolePanel();
  private nowMs = 0;
  private history: BoardHistory | undefined;

  constructor(
    private readonly fleet: FleetState,
    private readonly router: Router,
    private readonly ranges: RangePicker,
    onChange: () => void,
  ) {
    this.stored = new StoredHistories(onChange);
    this.cursor = new TimeCursor(byId("board-charts"), () => this.read(), ranges.zoomTo);
    this.cursor.watch(byId("strip-area"));
    this.errors = new ErrorPanel(this.cursor);
    byId("error-panel").append(this.errors.element);
    this.spreads = [
      new SpreadChart(byId("drift-panel"), DRIFT, this.cursor),
      new SpreadChart(byId("trip-panel"), ROUND_TRIP, this.cursor),
    ];
    byId("board-heading").append(this.faultButtons.element);
  }

  show(gateway: GatewayStatus): void {
    const { board: id, range: rangeName, pass } = this.router.view;
    const board = this.fleet.boards.get(id);
    this.fleet.shownIds = new Set([id]);
    this.nowMs = gateway.nowMs;
    this.showPresent(id, board, gateway);
    byId("console").hidden = board === undefined;
    if (board !== undefined) this.console.show(id);

    const range = this.ranges.wanted(gateway.nowMs);
    const refreshMs = refreshMsOf(this.history, board?.row, range);
    const version = `${rangeName} ${pass} ${gateway.era}`;
    this.showPast(board, this.stored.get({ id, range, pass, points: POINTS, refreshMs, version }));
    this.showExports(id, range);
  }

  private showPresent(id: string, board: Board | undefined, gateway: GatewayStatus): void {
    setText(byId("board-name"), id);
    byId<HTMLAnchorElement>("back").href = this.router.link({ board: "" });
    for (const part of [byId("board-status"), byId("board-tiles"), this.faultButtons.element]) {
      part.hidden = board === undefined;
    }
    showDiagnoses(byId("board-diagnoses"), board ? diagnosesOf(board.row, gateway) : []);
    const unknown = "The gateway has not heard from this id since it started.";
    setText(byId("board-why"), board ? explainCondition(board.row, gateway.nowMs) : unknown);
    setText(byId("board-app"), board ? describeApp(board.row, gateway.nowMs) : "");
    if (board === undefined) return;
    showCondition(byId("board-badge"), board.row.condition);
    setText(byId("board-since"), describeSince(board.row, gateway.nowMs));
    showTiles(byId("board-tiles"), boardTiles(board, gateway.nowMs));
    this.faultButtons.show(board, gateway);
  }

  private showPast(board: Board | undefined, { history, failure, load }: Stored): void {
    const joined = joinHistories(history, board?.history ?? new LiveHistory());
    const row = isOfEarlierPass(history) ? undefined : board?.row;
    const timeline = history?.timeline ?? [];
    this.history = history;
    const range = this.ranges.show(
      this.nowMs,
      Math.min(firstPointMs(joined), firstEventMs(history)),
      history,
    );
    this.cursor.range = range;

    byId("history-failure").hidden = failure === undefined;
    setText(byId("history-failure"), failure ?? "");
    const stretches = stretchesOf(history, row, this.nowMs);
    showStrip(byId("strip"), stretches, timeline, range);
    setText(byId("totals"), history && load !== "loading" ? describeTotals(stretches, range) : "");
    this.errors.draw(joined, load, row, this.nowMs);
    const points = history ? withBreaks(history) : [];
    const bootsMs = timeline
      .filter(({ kind }) => kind === "boot" || kind === "wake")
      .map(({ atMs }) => atMs);
    for (const chart of this.spreads) chart.draw(points, bootsMs, load);
    this.read();

    showRoundTrips(byId("round-trips"), load === "loading" ? [] : (history?.roundTrips ?? []));
    showWaiting(byId("no-round-trips"), byId("round-trips").children.length, load);
    showEventList(byId("timeline"), history, range, this.nowMs);
    const nothing = "Nothing happened in this time range";
    showWaiting(byId("no-timeline"), byId("timeline").children.length, load, nothing);
  }

  private showExports(id: string, range: TimeRange): void {
    const query = historyQuery(id, range, this.router.view.pass);
    byId<HTMLAnchorElement>("export-csv").href = `api/history.csv?${query}`;
    byId<HTMLAnchorElement>("export-trace").href = `api/history.trace.csv?${query}`;
    const events = byId<HTMLAnchorElement>("board-events");
    events.hidden = !this.fleet.gateway?.eventCount;
    events.href = this.router.link({ board: "", label: "", on: id, since: "", until: "" });
  }

  private read(): void {
    this.errors.read();
    for (const chart of this.spreads) chart.read();
    const { timeMs } = this.cursor;
    setText(byId("cursor-time"), timeMs === undefined ? "" : formatMoment(timeMs, this.nowMs));
  }
}

/** Empty for a board that does not report its app. */
function describeApp(row: NodeRow, nowMs: number): string {
  const { app, appErrors, lastError, lastErrorMs } = row;
  if (appErrors === null) return "";
  const build = app === null ? "Its app" : `Build ${app}`;
  if (lastErrorMs === null) return `${build} has had no uncaught error.`;
  const count =
    appErrors === 1 ? "1 uncaught error," : `${formatCount(appErrors)} uncaught errors, the last`;
  return `${build} has had ${count} ${formatAge(nowMs - lastErrorMs)}: ${lastError}`;
}
