/** One board's chart, over its figures at the cursor. */
import type { PageBoard, PageFault, RunDetail } from "../../sim/results/report/page-data.js";
import { element, setText } from "../views/dom.js";
import { formatElapsed, formatInstant, formatSignedMs, UNKNOWN } from "../views/format.js";
import { badge } from "../views/labels.js";
import { SyncChart } from "../views/sync-chart.js";
import type { TimeCursor } from "../views/time-cursor.js";
import { faultEndMs, faultsOn } from "./faults.js";
import { paintMarks, paintNames, paintSlots } from "./overlay.js";
import { boundSteps, reachOf, STATUS_NAMES, slotAt, slotsIn } from "./slots.js";

export class TimePanel {
  readonly element: HTMLElement;
  private readonly chart: SyncChart;
  private readonly faults: PageFault[];
  private readonly readout = element("p", "readout");
  private slots: number[] = [];

  constructor(
    private readonly board: PageBoard,
    private readonly run: RunDetail,
    private readonly cursor: TimeCursor,
  ) {
    this.faults = faultsOn(board.id, run);
    this.chart = new SyncChart({
      formatTime: formatInstant,
      underlay: (plot) => paintMarks(plot, board, this.faults, run.warmupMs),
      overlay: (plot) => {
        paintSlots(plot, board, this.slots);
        paintNames(plot, board, this.faults, run.warmupMs);
      },
    });
    cursor.watch(this.chart.plotArea);
    const header = element(
      "header",
      "",
      element("h3", "", board.id),
      ...board.broken.map(({ promise }) => badge("bad", promise)),
      ...board.missed.map(({ name }) => badge("bad", name)),
      element("span", "muted", `slots of ${formatElapsed(board.timeline.slotMs)}`),
    );
    this.element = element(
      "article",
      "panel board-panel",
      header,
      this.chart.element,
      this.readout,
    );
    this.element.tabIndex = 0;
    this.element.ariaLabel = `Error of ${board.id}. The arrow keys move the cursor.`;
  }

  draw(fitsBound: boolean): void {
    const { range } = this.cursor;
    const { timeline } = this.board;
    this.slots = slotsIn(timeline, range);
    const columns = [timeline.errorLowMs, timeline.errorHighMs];
    if (fitsBound) columns.push(timeline.boundLowMs, timeline.boundHighMs);
    const history = { bounds: boundSteps(timeline, this.slots), measured: [], truth: [] };
    this.chart.draw(history, range, reachOf(columns, this.slots));
    this.read();
  }

  /** Shows the slot under the cursor, or without one, the extremes of the range. */
  read(): void {
    const { timeline } = this.board;
    const { timeMs } = this.cursor;
    if (timeMs === undefined || this.slots.length === 0) {
      setText(this.readout, `In view: ${this.extremes(this.slots)}`);
      return;
    }
    const slot = slotAt(timeline, timeMs);
    const endMs = (slot + 1) * timeline.slotMs;
    const kinds = this.faults
      .filter((fault) => fault.atMs <= endMs && faultEndMs(fault) > endMs - timeline.slotMs)
      .map(({ kind }) => kind);
    const warmup = endMs - timeline.slotMs < this.run.warmupMs ? ["warmup"] : [];
    const state = [STATUS_NAMES[timeline.status[slot]], ...warmup, ...new Set(kinds)].join(", ");
    setText(this.readout, `${formatElapsed(endMs)} (${state}): ${this.extremes([slot])}`);
  }

  destroy(): void {
    this.chart.destroy();
    this.element.remove();
  }

  private extremes(slots: number[]): string {
    const span = (...columns: (number | null)[][]): string => {
      const valuesMs = columns.flatMap((column) => slots.flatMap((slot) => column[slot] ?? []));
      if (valuesMs.length === 0) return UNKNOWN;
      const endsMs = new Set([Math.min(...valuesMs), Math.max(...valuesMs)]);
      return [...endsMs].map(formatSignedMs).join(" to ");
    };
    const { errorLowMs, errorHighMs, boundLowMs, boundHighMs } = this.board.timeline;
    return `error ${span(errorLowMs, errorHighMs)}, bound ${span(boundLowMs, boundHighMs)}`;
  }
}
