/** A chart per board, since boards differ in scale a hundredfold. They share time and a cursor. */
import type { GatewayStatus } from "../../gateway/http/feed-types.js";
import type { TimeRange } from "../views/sync-history.js";
import { BoardCard, type CardContent } from "./board-card.js";
import { TimeCursor } from "../views/time-cursor.js";

export class ChartGrid {
  /** A card keeps its place and shows whichever board sorts there, so focus never jumps. */
  private readonly cards: BoardCard[] = [];
  private readonly cursor: TimeCursor;

  constructor(
    private readonly container: HTMLElement,
    onZoom: (range: TimeRange) => void,
  ) {
    const readAll = (): void => this.cards.forEach((card) => card.read());
    this.cursor = new TimeCursor(container, readAll, onZoom);
  }

  show(contents: CardContent[], range: TimeRange, gateway: GatewayStatus): void {
    this.cursor.range = range;
    for (const spare of this.cards.splice(contents.length)) spare.destroy();
    while (this.cards.length < contents.length) {
      const card = new BoardCard(this.cursor);
      this.cards.push(card);
      this.container.append(card.element);
    }
    this.cards.forEach((card, index) => card.draw(contents[index], gateway));
  }
}
