/** One board's error, with its bound as a band. Colours come from theme.css. */
import uPlot from "uplot";
import { element } from "./dom.js";
import { formatAxisMs } from "./format.js";
import { LastDrawing } from "./last-drawing.js";
import { colour, followSize, timeFrame } from "./plot.js";
import { errorReachMs, type SyncHistory, type TimeRange, within } from "./sync-history.js";
import { currentTheme, themeColour } from "./theme.js";

const HIGH_SERIES = 1;
const LOW_SERIES = 2;
/** uPlot's `JoinNullMode.Expand`: a gap runs from point to point, whatever other series hold. */
const WIDEN_GAPS = 2;

export interface SyncChartOptions {
  /** The time of day, unless this is given. */
  formatTime?: (timeMs: number, stepMs: number) => string;
  /** These paint at each draw: between the grid and the series, and over the series. */
  underlay?: (plot: uPlot) => void;
  overlay?: (plot: uPlot) => void;
}

export class SyncChart {
  /** The chart fills it, at whatever size the page gives it. */
  readonly element = element("div", "sync-chart");
  private readonly plot: uPlot;
  private readonly resizes: ResizeObserver;
  private readonly lastDrawing = new LastDrawing();
  private history: SyncHistory = { bounds: [], measured: [], truth: [] };
  private range: TimeRange = { fromMs: 0, toMs: 1000 };
  private reachMs = 1;

  constructor(options: SyncChartOptions = {}) {
    this.plot = new uPlot(this.plotOptions(options), [[], [], [], [], []], this.element);
    this.resizes = followSize(this.plot, this.element);
  }

  /** The box within the axes. */
  get plotArea(): HTMLElement {
    return this.plot.over;
  }

  /** Also picks up a change of theme. */
  draw(history: SyncHistory, range: TimeRange, reachMs = errorReachMs(history, range)): void {
    const { bounds, measured, truth } = history;
    this.history = history;
    this.range = range;
    this.reachMs = reachMs;
    const timesMs = (points: { atMs: number }[]): number[] => points.map(({ atMs }) => atMs);
    const tables: [number[], ...(number | null)[][]][] = [
      [timesMs(bounds), bounds.map(({ highMs }) => highMs), bounds.map(({ lowMs }) => lowMs)],
      [timesMs(truth), truth.map(({ errorMs }) => errorMs)],
      [timesMs(measured), measured.map(({ errorMs }) => errorMs)],
    ];
    const drawing = [...tables.flat(), [reachMs, currentTheme()]];
    if (!this.lastDrawing.replace(drawing, range, this.plot.bbox.width)) return;
    const nullModes = tables.map((table) => table.map(() => WIDEN_GAPS));
    this.plot.setData(uPlot.join(tables, nullModes));
  }

  destroy(): void {
    this.resizes.disconnect();
    this.plot.destroy();
  }

  private plotOptions({ formatTime, underlay, overlay }: SyncChartOptions): uPlot.Options {
    const bandEdge: uPlot.Series = {
      // A board reports its bound just before an exchange, when it is widest since the last one.
      paths: uPlot.paths.stepped?.({ align: -1 }),
      stroke: colour("bound"),
      width: 1,
      points: { show: false },
    };
    return {
      ...timeFrame(formatAxisMs, formatTime),
      scales: {
        x: { time: false, range: () => [this.range.fromMs, this.range.toMs] },
        y: { range: () => [-this.reachMs, this.reachMs] },
      },
      series: [
        {},
        bandEdge,
        { ...bandEdge },
        { stroke: colour("truth"), width: 1.75, points: { show: false } },
        { paths: () => null, points: { show: false } },
      ],
      bands: [{ series: [HIGH_SERIES, LOW_SERIES], fill: colour("bound-fill") }],
      hooks: {
        drawAxes: [(plot) => underlay?.(plot)],
        draw: [() => this.drawMarks(), (plot) => overlay?.(plot)],
      },
    };
  }

  /** What uPlot's lines cannot show: a bound with no neighbour, and measurements off the scale. */
  private drawMarks(): void {
    const { ctx, bbox } = this.plot;
    const pixel = uPlot.pxRatio;
    const toX = (atMs: number): number => this.plot.valToPos(atMs, "x", true);
    const toY = (valueMs: number): number =>
      Math.min(Math.max(this.plot.valToPos(valueMs, "y", true), bbox.top), bbox.top + bbox.height);
    ctx.save();

    ctx.fillStyle = themeColour("bound");
    within(this.history.bounds, this.range).forEach(({ atMs, lowMs, highMs }, index, shown) => {
      const isJoined = [shown[index - 1], shown[index + 1]].some(
        (next) => next && next.lowMs !== null,
      );
      if (lowMs === null || highMs === null || isJoined) return;
      ctx.fillRect(toX(atMs) - pixel, toY(highMs), 2 * pixel, toY(lowMs) - toY(highMs));
    });

    const measured = within(this.history.measured, this.range);
    const radius = (measured.length > 80 ? 1.5 : 2.5) * pixel;
    ctx.fillStyle = themeColour("vague");
    for (const { atMs, errorMs, isVague } of measured) {
      if (!isVague || errorMs === null || Math.abs(errorMs) > this.reachMs) continue;
      ctx.fillRect(toX(atMs) - pixel, toY(errorMs) - pixel, 2 * pixel, 2 * pixel);
    }

    ctx.fillStyle = themeColour("measured");
    ctx.beginPath();
    for (const { atMs, errorMs, isVague } of measured) {
      if (isVague || errorMs === null) continue;
      const [x, y] = [toX(atMs), toY(errorMs)];
      ctx.moveTo(x, y);
      if (Math.abs(errorMs) <= this.reachMs) {
        ctx.arc(x, y, radius, 0, 2 * Math.PI);
      } else {
        const baseY = y + Math.sign(errorMs) * 6 * pixel;
        ctx.lineTo(x - 3.5 * pixel, baseY);
        ctx.lineTo(x + 3.5 * pixel, baseY);
      }
    }
    ctx.fill();
    ctx.restore();
  }
}
