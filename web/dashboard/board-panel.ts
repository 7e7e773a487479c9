/** One board's chart, under its name and over its figures at the cursor. */
import { element, setText } from "../views/dom.js";
import { formatBound, formatSignedMs, formatTimeOfDay } from "../views/format.js";
import { SyncChart } from "../views/sync-chart.js";
import { nearest, type TimeRange, within } from "../views/sync-history.js";
import { conditionOf, showCondition } from "./condition.js";
import type { Board } from "./fleet-state.js";

export class BoardPanel {
  readonly element: HTMLElement;
  private readonly chart: SyncChart;
  private readonly name = element("h3", "");
  private readonly time = element("span", "muted");
  private readonly badge = element("span", "badge");
  private readonly waiting = element("p", "waiting", "No measurements in this time range");
  private readonly bound = figure("bound", "Bound");
  private readonly measured = figure("measured", "Measured");
  private readonly truth = figure("truth", "True");

  constructor(onPoint: (fraction: number | undefined) => void) {
    this.chart = new SyncChart({ onPoint });
    this.element = element(
      "article",
      "panel board-panel",
      element("header", "", this.name, this.time, this.badge),
      this.chart.element,
      this.waiting,
      element("dl", "figures", this.bound.element, this.measured.element, this.truth.element),
    );
    this.element.tabIndex = 0;
  }

  draw({ row, history }: Board, range: TimeRange, nowMs: number): void {
    setText(this.name, row.id);
    this.element.ariaLabel = `Sync error of ${row.id}. The arrow keys move the cursor.`;
    showCondition(this.badge, conditionOf(row, nowMs));
    this.chart.draw(history, range);
    this.truth.element.hidden = history.truth.length === 0;
    this.waiting.hidden = within([...history.measured, ...history.truth], range).length > 0;
  }

  /** Shows the exchange nearest to the cursor, or without one, the newest figures. */
  read({ history }: Board, range: TimeRange, cursorFraction: number | undefined): void {
    const cursorMs = range.fromMs + (cursorFraction ?? 1) * (range.toMs - range.fromMs);
    const sample = nearest(within(history.measured, range), cursorMs);
    const { lowMs = null, highMs = null } =
      history.bounds.findLast(({ atMs }) => atMs === sample?.atMs) ?? {};
    const truth = nearest(within(history.truth, range), cursorMs);

    this.chart.showCursor(cursorFraction);
    setText(this.time, sample && cursorFraction !== undefined ? formatTimeOfDay(sample.atMs) : "");
    const halfWidthMs = lowMs === null || highMs === null ? null : (highMs - lowMs) / 2;
    setText(this.bound.value, formatBound(halfWidthMs));
    setText(this.measured.value, formatSignedMs(sample?.errorMs ?? null));
    setText(this.truth.value, formatSignedMs(truth?.errorMs ?? null));
  }

  destroy(): void {
    this.chart.destroy();
    this.element.remove();
  }
}

function figure(series: string, title: string): { element: HTMLElement; value: HTMLElement } {
  const key = element("dt", "key", title);
  key.dataset.series = series;
  const value = element("dd", "");
  return { element: element("div", "", key, value), value };
}
