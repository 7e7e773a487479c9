/** A chart per board, since boards differ in scale a hundredfold. They share time and a cursor. */
import type { TimeRange } from "../views/sync-history.js";
import { BoardPanel } from "./board-panel.js";
import type { Board } from "./fleet-state.js";

const KEY_STEP_FRACTION = 0.02;

export class ChartGrid {
  /** A panel keeps its place and shows whichever board sorts there, so focus never jumps. */
  private readonly panels: BoardPanel[] = [];
  private boards: Board[] = [];
  private range: TimeRange = { fromMs: 0, toMs: 0 };
  private cursorFraction: number | undefined;

  constructor(private readonly container: HTMLElement) {
    container.addEventListener("keydown", (event) => this.takeKey(event));
    container.addEventListener("focusout", ({ relatedTarget }) => {
      if (!container.contains(relatedTarget as Node | null)) this.moveCursor(undefined);
    });
  }

  show(boards: Board[], range: TimeRange, nowMs: number): void {
    this.boards = boards;
    this.range = range;
    for (const spare of this.panels.splice(boards.length)) spare.destroy();
    while (this.panels.length < boards.length) {
      const panel = new BoardPanel((fraction) => this.moveCursor(fraction));
      this.panels.push(panel);
      this.container.append(panel.element);
    }
    this.panels.forEach((panel, index) => panel.draw(boards[index], range, nowMs));
    this.moveCursor(this.cursorFraction);
  }

  private moveCursor(fraction: number | undefined): void {
    this.cursorFraction = fraction === undefined ? undefined : Math.min(Math.max(fraction, 0), 1);
    this.panels.forEach((panel, index) =>
      panel.read(this.boards[index], this.range, this.cursorFraction),
    );
  }

  private takeKey(event: KeyboardEvent): void {
    const fraction = this.cursorFraction ?? 1;
    const targets = new Map([
      ["ArrowLeft", fraction - KEY_STEP_FRACTION],
      ["ArrowRight", fraction + KEY_STEP_FRACTION],
      ["Home", 0],
      ["End", 1],
      ["Escape", undefined],
    ]);
    if (!targets.has(event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.moveCursor(targets.get(event.key));
  }
}
