/** One board's chart, over its figures at the cursor. */
import type { PageBoard, PageFault, RunDetail } from "../../sim/report/page-data.js";
import { element, setText } from "../views/dom.js";
import { formatElapsed, formatSignedMs, UNKNOWN } from "../views/format.js";
import { SyncChart } from "../views/sync-chart.js";
import type { TimeRange } from "../views/sync-history.js";
import { faultEndMs, faultsOn } from "./faults.js";
import { paintMarks, paintSlots } from "./overlay.js";
import { badge } from "./parts.js";
import { boundSteps, reachOf, STATUS_NAMES, slotAt, slotsIn } from "./slots.js";

/** A shorter drag is a click. */
const DRAG_FRACTION_MIN = 0.01;

/** Places across the plot are fractions, from 0 to 1. */
export interface PanelEvents {
  onPoint(fraction: number | undefined): void;
  onSelect(from: number, to: number): void;
}

export class TimePanel {
  readonly element: HTMLElement;
  private readonly chart: SyncChart;
  private readonly faults: PageFault[];
  private readonly readout = element("p", "readout");
  private readonly selection = element("div", "selection");
  private slots: number[] = [];

  constructor(
    private readonly board: PageBoard,
    run: RunDetail,
    { onPoint, onSelect }: PanelEvents,
  ) {
    this.faults = faultsOn(board.id, run);
    this.chart = new SyncChart({
      formatTime: formatElapsed,
      onPoint,
      underlay: (plot) => paintMarks(plot, board, this.faults),
      overlay: (plot) => paintSlots(plot, board, this.slots),
    });
    this.followDrags(this.chart.plotArea, onSelect);
    const header = element(
      "header",
      "",
      element("h3", "", board.id),
      ...board.broken.map(({ promise }) => badge("bad", promise)),
      element("span", "muted", `slots of ${formatElapsed(board.timeline.slotMs)}`),
    );
    this.element = element(
      "article",
      "panel board-panel",
      header,
      this.chart.element,
      this.readout,
    );
  }

  draw(range: TimeRange, fitsBound: boolean): void {
    const { timeline } = this.board;
    this.slots = slotsIn(timeline, range);
    const columns = [timeline.errorLowMs, timeline.errorHighMs];
    if (fitsBound) columns.push(timeline.boundLowMs, timeline.boundHighMs);
    const history = { bounds: boundSteps(timeline, this.slots), measured: [], truth: [] };
    this.chart.draw(history, range, reachOf(columns, this.slots));
    this.read(range, undefined);
  }

  /** Shows the slot under the cursor, or without one, the extremes of the range. */
  read({ fromMs, toMs }: TimeRange, fraction: number | undefined): void {
    const { timeline } = this.board;
    this.chart.showCursor(fraction);
    if (fraction === undefined || this.slots.length === 0) {
      setText(this.readout, `In view: ${this.extremes(this.slots)}`);
      return;
    }
    const slot = slotAt(timeline, fromMs + fraction * (toMs - fromMs));
    const endMs = (slot + 1) * timeline.slotMs;
    const kinds = this.faults
      .filter((fault) => fault.atMs <= endMs && faultEndMs(fault) > endMs - timeline.slotMs)
      .map(({ kind }) => kind);
    const state = [STATUS_NAMES[timeline.status[slot]], ...new Set(kinds)].join(", ");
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

  private followDrags(area: HTMLElement, onSelect: PanelEvents["onSelect"]): void {
    let start: number | undefined;
    const fractionOf = ({ offsetX }: PointerEvent): number =>
      Math.min(Math.max(offsetX / area.clientWidth, 0), 1);
    area.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      start = fractionOf(event);
      area.setPointerCapture(event.pointerId);
    });
    area.addEventListener("pointermove", (event) => {
      if (start === undefined) return;
      this.selection.style.left = `${Math.min(start, fractionOf(event)) * 100}%`;
      this.selection.style.width = `${Math.abs(start - fractionOf(event)) * 100}%`;
      area.append(this.selection);
    });
    area.addEventListener("pointerup", (event) => {
      const end = fractionOf(event);
      if (start === undefined || Math.abs(end - start) < DRAG_FRACTION_MIN) return;
      onSelect(Math.min(start, end), Math.max(start, end));
    });
    area.addEventListener("lostpointercapture", () => {
      start = undefined;
      this.selection.remove();
    });
  }
}
