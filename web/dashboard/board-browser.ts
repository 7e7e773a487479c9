/** The filter, and the page of boards that it chooses. Only that page is drawn, however many. */
import type { GatewayStatus } from "../../gateway/http/feed-types.js";
import { byId, setText } from "../views/dom.js";
import { formatCount } from "../views/format.js";
import type { CardContent } from "./board-card.js";
import { BoardTable } from "./board-table.js";
import { ChartGrid } from "./chart-grid.js";
import { parseSort, selectBoards } from "./columns.js";
import type { Board, FleetState } from "./fleet-state.js";
import { HeldOrder, isInUse } from "./held-order.js";
import { firstPointMs, joinHistories } from "./joined-history.js";
import type { RangePicker } from "./range-picker.js";
import type { Router } from "./router.js";
import { StoredHistories } from "./stored-histories.js";

/** Fills whole rows of one, two, three or four charts. */
const PAGE_BOARDS = 12;
const CARD_POINTS = 150;
/** The feed keeps a card current. The store only has to keep up with what the page forgets. */
const CARD_REFRESH_MS = 30_000;

export class BoardBrowser {
  private readonly filter = byId<HTMLInputElement>("filter");
  private readonly charts: ChartGrid;
  private readonly table: BoardTable;
  private readonly stored: StoredHistories;
  private readonly order = new HeldOrder<Board>(({ row }) => row.id);
  private readonly resorts = byId("matches").querySelectorAll(".resort");
  private shownChoice = "";
  private page = 1;
  private pageCount = 1;

  constructor(
    private readonly fleet: FleetState,
    private readonly router: Router,
    private readonly ranges: RangePicker,
    onChange: () => void,
  ) {
    this.charts = new ChartGrid(byId("charts"), ranges.zoomTo);
    this.table = new BoardTable(byId("table"), router);
    this.stored = new StoredHistories(onChange);
    this.filter.addEventListener("input", () =>
      router.amend({ filter: this.filter.value, page: "1" }),
    );
    for (const button of this.resorts) {
      button.addEventListener("click", () => {
        this.order.release();
        onChange();
      });
    }
    byId("previous").addEventListener("click", () => this.turnTo(this.page - 1));
    byId("next").addEventListener("click", () => this.turnTo(this.page + 1));
    document.addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      this.filter.focus();
    });
  }

  show(gateway: GatewayStatus): void {
    const { filter, sort, page } = this.router.view;
    if (this.filter.value !== filter) this.filter.value = filter;
    const matches = this.choose(filter, sort);
    this.pageCount = Math.max(Math.ceil(matches.length / PAGE_BOARDS), 1);
    this.page = this.nearestPage(Number.parseInt(page, 10) || 1);
    const first = (this.page - 1) * PAGE_BOARDS;
    const shown = matches.slice(first, first + PAGE_BOARDS);
    this.fleet.shownIds = new Set(shown.map(({ row }) => row.id));

    byId("pager").hidden = this.pageCount === 1;
    // Not `disabled`, which would drop the keyboard's focus.
    byId("previous").ariaDisabled = String(this.page === 1);
    byId("next").ariaDisabled = String(this.page === this.pageCount);
    const [from, to, total] = [first + 1, first + shown.length, matches.length].map(formatCount);
    setText(byId("page"), `${from}–${to} of ${total}`);
    byId("matches").hidden = shown.length === 0;
    byId("no-match").hidden = shown.length > 0;
    setText(byId("no-match"), `No board matches “${filter}”.`);
    byId("truth-key").hidden = !shown.some(({ isEmulated }) => isEmulated);

    const cards = shown.map((board) => this.cardOf(board, gateway));
    const firstMs = Math.min(...cards.map(({ history }) => firstPointMs(history)));
    const stored =
      cards.find((card) => card.stored && card.load === "loaded")?.stored ?? cards[0]?.stored;
    this.charts.show(cards, this.ranges.show(gateway.nowMs, firstMs, stored), gateway);
    this.table.show(shown, gateway.nowMs);
  }

  private choose(filter: string, sort: string): Board[] {
    const choice = `${sort} ${filter}`;
    if (choice !== this.shownChoice) this.order.release();
    this.shownChoice = choice;
    const isHeld = this.router.isPaused || isInUse(byId("charts")) || isInUse(this.table.body);
    const sorted = selectBoards(this.fleet.boardsById, filter, parseSort(sort));
    const boards = this.order.arrange(sorted, isHeld, ({ row }) => this.fleet.boards.get(row.id));
    for (const button of this.resorts) button.classList.toggle("due", this.order.isOutOfDate);
    return boards;
  }

  private cardOf(board: Board, { nowMs, era }: GatewayStatus): CardContent {
    const { id } = board.row;
    const { range, pass } = this.router.view;
    const { history, load } = this.stored.get({
      id,
      range: this.ranges.wanted(nowMs),
      pass,
      points: CARD_POINTS,
      refreshMs: CARD_REFRESH_MS,
      version: `${range} ${pass} ${era}`,
    });
    const link = this.router.link({ board: id });
    return {
      board,
      link,
      history: joinHistories(history, board.history),
      stored: history,
      load,
    };
  }

  private nearestPage(page: number): number {
    return Math.min(Math.max(page, 1), this.pageCount);
  }

  private turnTo(page: number): void {
    this.router.go({ page: String(this.nearestPage(page)) });
  }
}
