/** One stability figure against τ, on log-log axes, for the clock and its oscillator. */
import uPlot from "uplot";
import type { BoardStability } from "../../sim/results/report/recorder.js";
import type { StabilityPoint } from "../../sim/results/report/stability.js";
import { element, setText } from "../views/dom.js";
import { formatCount, UNKNOWN } from "../views/format.js";
import { AXIS, colour, followSize } from "../views/plot.js";

export interface Figure {
  title: string;
  field: Exclude<keyof StabilityPoint, "tauS">;
  format: (value: number) => string;
  formatAxis: (value: number) => string;
}

const LOGARITHMIC = 3;
const LABELS_MAX = 6;

/** Whole decades around the data. */
const decades: uPlot.Range.Function = (_, min, max) => {
  const low = Math.floor(Math.log10(min ?? 1));
  return [Number(`1e${low}`), Number(`1e${Math.max(Math.ceil(Math.log10(max ?? 1)), low + 1)}`)];
};

function decadeAxis(format: (value: number) => string, size: number): uPlot.Axis {
  return {
    ...AXIS,
    size,
    splits: (_plot, _axis, min, max) => {
      const [low, high] = [min, max].map((value) => Math.round(Math.log10(value)));
      const stride = Math.ceil((high - low + 1) / LABELS_MAX);
      const length = Math.floor((high - low) / stride) + 1;
      return Array.from({ length }, (_, index) => Number(`1e${low + index * stride}`));
    },
    filter: (_, splits) => splits,
    values: (_, splits) => splits.map((value) => format(value)),
  };
}

function formatTau(tauS: number): string {
  return `${formatCount(tauS)} s`;
}

export class LogChart {
  readonly element: HTMLElement;
  private readonly readout = element("p", "readout");
  private readonly plot: uPlot;
  private readonly resizes: ResizeObserver;
  private curves: BoardStability = { clock: [], oscillator: [] };

  constructor(private readonly figure: Figure) {
    const box = element("div", "sync-chart log-chart");
    const header = element("header", "", element("h3", "", figure.title));
    this.element = element("article", "panel board-panel", header, box, this.readout);
    const line = (name: string): uPlot.Series => ({
      stroke: colour(name),
      width: 1.75,
      points: { show: true, size: 5, fill: colour(name) },
    });
    const scale = { time: false, distr: LOGARITHMIC, range: decades };
    const options: uPlot.Options = {
      width: 400,
      height: 220,
      padding: [10, 36, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, points: { show: false } },
      scales: { x: scale, y: { ...scale } },
      axes: [decadeAxis(formatTau, 24), decadeAxis(figure.formatAxis, 68)],
      series: [{}, { ...line("measured"), dash: [5, 3] }, line("truth")],
      hooks: { setCursor: [({ cursor }) => this.read(cursor.idx ?? undefined)] },
    };
    this.plot = new uPlot(options, [[], [], []], box);
    this.resizes = followSize(this.plot, box);
  }

  /** The oscillator has no gaps, so it has every τ that the clock has. */
  draw(curves: BoardStability): void {
    this.curves = curves;
    const { clock, oscillator } = curves;
    // Zero has no place on this axis.
    const values = (points: StabilityPoint[]): (number | null)[] =>
      oscillator.map((_, index) => points[index]?.[this.figure.field] || null);
    this.plot.setData([oscillator.map(({ tauS }) => tauS), values(oscillator), values(clock)]);
    this.read(undefined);
  }

  destroy(): void {
    this.resizes.disconnect();
    this.plot.destroy();
  }

  /** Without a cursor, the longest τ at which the clock has a figure. */
  private read(index: number | undefined): void {
    const { field, format } = this.figure;
    const { clock, oscillator } = this.curves;
    const at =
      index ??
      Math.max(
        clock.findLastIndex((point) => point[field] !== null),
        0,
      );
    const text = (points: StabilityPoint[]): string => {
      const value = points[at]?.[field] ?? null;
      return value === null ? UNKNOWN : format(value);
    };
    setText(
      this.readout,
      oscillator[at]
        ? `τ = ${formatTau(oscillator[at].tauS)}: now() ${text(clock)}, oscillator ${text(oscillator)}`
        : "The run is too short after its warmup.",
    );
  }
}
