/** A chart per board, since boards differ in scale a hundredfold. They share time and a cursor. */
import type { GatewayStatus } from "../../gateway/feed-types.js";
import type { TimeRange } from "../views/sync-history.js";
import { BoardPanel, type Card } from "./board-panel.js";
import { TimeCursor } from "./time-cursor.js";

export class ChartGrid {
  /** A panel keeps its place and shows whichever board sorts there, so focus never jumps. */
  private readonly panels: BoardPanel[] = [];
  private readonly cursor: TimeCursor;

  constructor(
    private readonly container: HTMLElement,
    onZoom: (range: TimeRange) => void,
  ) {
    const readAll = (): void => this.panels.forEach((panel) => panel.read());
    this.cursor = new TimeCursor(container, readAll, onZoom);
  }

  show(cards: Card[], range: TimeRange, gateway: GatewayStatus): void {
    this.cursor.range = range;
    for (const spare of this.panels.splice(cards.length)) spare.destroy();
    while (this.panels.length < cards.length) {
      const panel = new BoardPanel(this.cursor);
      this.panels.push(panel);
      this.container.append(panel.element);
    }
    this.panels.forEach((panel, index) => panel.draw(cards[index], gateway));
  }
}
