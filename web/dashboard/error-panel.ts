/** A board's error and bound, over its figures at the cursor. */
import type { NodeRow } from "../../gateway/services/fleet/node-row.js";
import { element, setText, showEach } from "../views/dom.js";
import { formatBound, formatSignedMs } from "../views/format.js";
import { key } from "../views/labels.js";
import { SyncChart } from "../views/sync-chart.js";
import { nearest, within } from "../views/sync-history.js";
import { formatErrorBound } from "./columns.js";
import type { JoinedHistory } from "./joined-history.js";
import { ageIfOld, newestSharp } from "./live-history.js";
import type { Load } from "./stored-histories.js";
import { insetOf } from "./timeline.js";
import type { TimeCursor } from "../views/time-cursor.js";

export class ErrorPanel {
  private readonly chart = new SyncChart();
  private readonly waiting = element("p", "waiting");
  private readonly gaps = element("div", "gaps");
  private readonly bound = figure("bound", "Bound");
  private readonly measured = figure("measured", "Measured");
  private readonly truth = figure("truth", "True");
  readonly element = element(
    "div",
    "chart-box",
    this.chart.element,
    this.waiting,
    element("dl", "figures", this.bound.element, this.measured.element, this.truth.element),
  );
  private shown: JoinedHistory = { bounds: [], measured: [], truth: [] };
  private row: NodeRow | undefined;
  private nowMs = 0;

  constructor(private readonly cursor: TimeCursor) {
    cursor.watch(this.chart.plotArea);
    this.chart.plotArea.append(this.gaps);
  }

  draw(history: JoinedHistory, load: Load, row: NodeRow | undefined, nowMs: number): void {
    const { range } = this.cursor;
    this.row = range.toMs >= nowMs ? row : undefined;
    this.nowMs = nowMs;
    this.chart.draw(history, range);
    const gaps = (history.unrecorded ?? []).filter(
      ({ fromMs, toMs }) => toMs > range.fromMs && fromMs < range.toMs,
    );
    showEach(
      this.gaps,
      gaps,
      () => element("span", "", element("span", "", "not recorded")),
      (mark, gap) => {
        mark.style.insetInline = insetOf(gap, range);
      },
    );
    const [measured, truth] = [within(history.measured, range), within(history.truth, range)];
    this.shown = { bounds: history.bounds, measured, truth };
    this.truth.element.hidden = history.truth.length === 0;
    showWaiting(this.waiting, measured.length + truth.length, load);
  }

  /** Shows the exchange nearest to the cursor, or the newest, and returns its time. */
  read(): number | undefined {
    const cursorMs = this.cursor.timeMs ?? this.cursor.range.toMs;
    const exchange = nearest(this.shown.measured, cursorMs);
    const { lowMs = null, highMs = null } =
      this.shown.bounds.findLast(({ atMs }) => atMs === exchange?.atMs) ?? {};
    const reachMs = lowMs === null || highMs === null ? null : Math.max(highMs, -lowMs);
    // At the present the row is newer than any sample, and knows if the board has lost its bounds.
    const row = this.cursor.timeMs === undefined ? this.row : undefined;
    setText(this.bound.value, row ? formatErrorBound(row) : formatBound(reachMs));

    const sample = this.cursor.timeMs === undefined ? newestSharp(this.shown.measured) : exchange;
    const isVague = exchange !== undefined && (sample?.isVague ?? true);
    setText(this.measured.value, isVague ? "too slow" : formatSignedMs(sample?.errorMs ?? null));
    this.measured.value.classList.toggle("muted", isVague);
    const doubted = sample ?? exchange;
    const age = doubted && ageIfOld(doubted, Math.min(cursorMs, this.nowMs));
    const isOld = age && this.cursor.timeMs === undefined && this.cursor.range.toMs >= this.nowMs;
    setText(this.measured.note, isOld ? age : doubted ? formatBound(doubted.rttMs / 2) : "");

    setText(this.truth.value, formatSignedMs(nearest(this.shown.truth, cursorMs)?.errorMs ?? null));
    return exchange?.atMs;
  }

  destroy(): void {
    this.chart.destroy();
  }
}

/** What is drawn may be only the feed's part, so a failure is told even over points. */
export function showWaiting(
  target: HTMLElement,
  count: number,
  load: Load,
  nothing = "No measurements in this time range",
): void {
  target.hidden = count > 0 && load !== "failed";
  const words = { loading: "Loading…", failed: "The history could not be loaded", loaded: nothing };
  setText(target, words[load]);
}

function figure(series: string, title: string): Record<"element" | "value" | "note", HTMLElement> {
  const [value, note] = [element("span", "figure"), element("small", "muted")];
  const reading = element("dd", "", value, " ", note);
  return { element: element("div", "", key(series, title, "dt"), reading), value, note };
}
