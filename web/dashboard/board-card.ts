/** One board's card in the grid of charts. */
import type { BoardHistory } from "../../gateway/history/types.js";
import type { GatewayStatus } from "../../gateway/http/feed-types.js";
import { element, setLink, setText } from "../views/dom.js";
import { formatDuration, formatMoment } from "../views/format.js";
import { showCondition } from "./condition.js";
import { ErrorPanel } from "./error-panel.js";
import { FaultButtons } from "./fault-buttons.js";
import type { Board } from "./fleet-state.js";
import { isOfEarlierPass, type JoinedHistory } from "./joined-history.js";
import type { Load } from "./stored-histories.js";
import type { TimeCursor } from "../views/time-cursor.js";

export interface CardContent {
  board: Board;
  link: string;
  history: JoinedHistory;
  stored: BoardHistory | undefined;
  load: Load;
}

export class BoardCard {
  readonly element: HTMLElement;
  private readonly errors: ErrorPanel;
  private readonly name = element("a", "");
  private readonly time = element("span", "muted");
  private readonly badge = element("span", "badge");
  private readonly faultButtons = new FaultButtons();
  private troubleAge = "";
  private nowMs = 0;

  constructor(private readonly cursor: TimeCursor) {
    this.errors = new ErrorPanel(cursor);
    this.element = element(
      "article",
      "panel board-panel",
      element("header", "", element("h3", "", this.name), this.time, this.badge),
      this.errors.element,
      this.faultButtons.element,
    );
    this.element.tabIndex = 0;
  }

  draw({ board, link, history, stored, load }: CardContent, gateway: GatewayStatus): void {
    const { id, condition, conditionSinceMs } = board.row;
    setLink(this.name, id, link);
    this.element.ariaLabel = `Sync error of ${id}. The arrow keys move the cursor.`;
    showCondition(this.badge, condition);
    this.element.dataset.tone = this.badge.dataset.tone;
    this.nowMs = gateway.nowMs;
    this.troubleAge =
      condition === "synced" ? "" : `for ${formatDuration(gateway.nowMs - conditionSinceMs)}`;
    this.faultButtons.show(board, gateway);
    const row = isOfEarlierPass(stored) ? undefined : board.row;
    this.errors.draw(history, load, row, gateway.nowMs);
    this.read();
  }

  read(): void {
    const atMs = this.errors.read();
    const isPointedAt = atMs !== undefined && this.cursor.timeMs !== undefined;
    setText(this.time, isPointedAt ? formatMoment(atMs, this.nowMs) : this.troubleAge);
  }

  destroy(): void {
    this.errors.destroy();
    this.element.remove();
  }
}
