/** The toolbar, and the page of boards that it chooses. Only that page is drawn, however many. */
import { byId, setText } from "../views/dom.js";
import { formatCount } from "../views/format.js";
import type { TimeRange } from "../views/sync-history.js";
import { BoardTable } from "./board-table.js";
import { ChartGrid } from "./chart-grid.js";
import { COLUMNS, type Sort, selectBoards } from "./columns.js";
import type { FleetState } from "./fleet-state.js";

/** Fills whole rows of one, two, three or four charts. */
const PAGE_BOARDS = 12;
/** Until there is this much history, it grows from the left. */
const SPAN_MS_MIN = 10_000;

export class BoardBrowser {
  private readonly filter = byId<HTMLInputElement>("filter");
  private readonly span = byId<HTMLSelectElement>("range");
  private readonly charts = new ChartGrid(byId("charts"));
  private readonly table: BoardTable;
  private sort: Sort = { column: COLUMNS.id, isReversed: false };
  private pageIndex = 0;
  private nowMs = 0;
  private pausedAtMs: number | undefined;

  constructor(
    private readonly fleet: FleetState,
    private readonly onChange: () => void,
  ) {
    this.table = new BoardTable(byId("table"), (column) => {
      this.sort = { column, isReversed: column === this.sort.column && !this.sort.isReversed };
      this.turnTo(0);
    });
    this.filter.addEventListener("input", () => this.turnTo(0));
    this.span.addEventListener("change", onChange);
    byId("previous").addEventListener("click", () => this.turnTo(this.pageIndex - 1));
    byId("next").addEventListener("click", () => this.turnTo(this.pageIndex + 1));
    byId("pause").addEventListener("click", () => {
      this.pausedAtMs = this.pausedAtMs === undefined ? this.nowMs : undefined;
      onChange();
    });
    document.addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      this.filter.focus();
    });
  }

  show(nowMs: number): void {
    this.nowMs = nowMs;
    const all = [...this.fleet.boards.values()];
    const matches = selectBoards(all, this.filter.value, this.sort, nowMs);
    const lastPageIndex = Math.max(Math.ceil(matches.length / PAGE_BOARDS) - 1, 0);
    this.pageIndex = Math.min(Math.max(this.pageIndex, 0), lastPageIndex);
    const first = this.pageIndex * PAGE_BOARDS;
    const shown = matches.slice(first, first + PAGE_BOARDS);

    byId("pager").hidden = lastPageIndex === 0;
    // Not `disabled`, which would drop the keyboard's focus.
    byId("previous").ariaDisabled = String(this.pageIndex === 0);
    byId("next").ariaDisabled = String(this.pageIndex === lastPageIndex);
    const [from, to, total] = [first + 1, first + shown.length, matches.length].map(formatCount);
    setText(byId("page"), `${from}–${to} of ${total}`);
    byId("pause").ariaPressed = String(this.pausedAtMs !== undefined);
    byId("matches").hidden = shown.length === 0;
    byId("no-match").hidden = shown.length > 0;
    setText(byId("no-match"), `No board matches “${this.filter.value}”.`);
    byId("truth-key").hidden = shown.every(({ history }) => history.truth.length === 0);

    this.charts.show(shown, this.timeRange(), nowMs);
    const rows = shown.map(({ row }) => row);
    this.table.show(rows, this.sort, nowMs);
  }

  private turnTo(pageIndex: number): void {
    this.pageIndex = pageIndex;
    this.onChange();
  }

  private timeRange(): TimeRange {
    const endMs = this.pausedAtMs ?? this.nowMs;
    const historyMs = Math.max(endMs - this.fleet.firstPointMs, 0);
    const fromMs = endMs - Math.min(historyMs, Number(this.span.value));
    return { fromMs, toMs: Math.max(endMs, fromMs + SPAN_MS_MIN) };
  }
}
