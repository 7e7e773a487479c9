/** One stored figure against time: its mean as a line, in a band from its least to its most. */
import uPlot from "uplot";
import type { HistoryPoint, Spread } from "../../gateway/history/types.js";
import { element, setText } from "../views/dom.js";
import { UNKNOWN } from "../views/format.js";
import { LastDrawing } from "../views/last-drawing.js";
import { colour, followSize, timeFrame } from "../views/plot.js";
import { nearest, within } from "../views/sync-history.js";
import { currentTheme } from "../views/theme.js";
import { showWaiting } from "./error-panel.js";
import { isKnown, type StoredPoint } from "./joined-history.js";
import type { Load } from "./stored-histories.js";
import type { TimeCursor } from "../views/time-cursor.js";

export interface SpreadFigure {
  of(point: HistoryPoint): Spread;
  format(value: number): string;
  formatAxis(value: number): string;
  /** The name of a colour in theme.css. */
  colour: string;
  /** Points this soon after a boot do not set the scale, unless there are no others. */
  settlesWithinMs: number;
  range(least: number, most: number): uPlot.Range.MinMax;
}

const [MAX_SERIES, MIN_SERIES] = [1, 2];

export class SpreadChart {
  private readonly plot: uPlot;
  private readonly waiting = element("p", "waiting");
  private readonly readout = element("span", "readout");
  private readonly lastDrawing = new LastDrawing();
  private shown: HistoryPoint[] = [];
  private least = 0;
  private most = 0;

  /** `panel` has a header, which takes the readout. */
  constructor(
    panel: HTMLElement,
    private readonly figure: SpreadFigure,
    private readonly cursor: TimeCursor,
  ) {
    const box = element("div", "sync-chart");
    const stroke = colour(figure.colour);
    const edge = { stroke: "transparent", points: { show: false } };
    const options: uPlot.Options = {
      ...timeFrame(figure.formatAxis),
      scales: {
        x: { time: false, range: () => [cursor.range.fromMs, cursor.range.toMs] },
        y: { range: () => figure.range(this.least, this.most) },
      },
      series: [{}, edge, { ...edge }, { stroke, width: 1.5, points: { size: 4, fill: stroke } }],
      bands: [{ series: [MAX_SERIES, MIN_SERIES], fill: () => `${stroke().trim()}30` }],
    };
    this.plot = new uPlot(options, [[], [], [], []], box);
    followSize(this.plot, box);
    cursor.watch(this.plot.over);
    panel.querySelector("header")?.append(this.readout);
    panel.append(element("div", "chart-box", box, this.waiting));
  }

  draw(points: StoredPoint[], bootsMs: number[], load: Load): void {
    this.shown = within(points.filter(isKnown), this.cursor.range);
    const settled = this.shown.filter(({ atMs }) =>
      bootsMs.every((bootMs) => atMs < bootMs || atMs >= bootMs + this.figure.settlesWithinMs),
    );
    const spreads = (settled.length > 0 ? settled : this.shown).map(this.figure.of);
    const ends = spreads.length > 0 ? spreads.flatMap(({ min, max }) => [min, max]) : [0];
    [this.least, this.most] = [Math.min(...ends), Math.max(...ends)];

    const column = (part: keyof Spread): (number | null)[] =>
      points.map((point) => (isKnown(point) ? this.figure.of(point)[part] : null));
    const timesMs = points.map(({ atMs }) => atMs);
    const values = [column("max"), column("min"), column("mean")];
    const drawing = [timesMs, ...values, [this.least, this.most, currentTheme()]];
    if (this.lastDrawing.replace(drawing, this.cursor.range, this.plot.bbox.width)) {
      this.plot.setData([timesMs, ...values]);
    }
    showWaiting(this.waiting, this.shown.length, load);
  }

  read(): void {
    const point = nearest(this.shown, this.cursor.timeMs ?? this.cursor.range.toMs);
    if (point === undefined) return setText(this.readout, UNKNOWN);
    const { min, mean, max } = this.figure.of(point);
    const { format } = this.figure;
    const spread = format(min) === format(max) ? "" : ` (${format(min)} to ${format(max)})`;
    setText(this.readout, format(mean) + spread);
  }
}
