/** What every uPlot chart shares. Colours come from theme.css. */
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { formatAxisTime } from "./format.js";
import { themeColour } from "./theme.js";

export const TIME_STEPS_MS = [
  ...[1, 2, 5, 10, 15, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * 60_000),
  ...[1, 2, 6, 12].map((hours) => hours * 3_600_000),
  ...[1, 2, 5, 10, 20, 50, 100, 200].map((days) => days * 86_400_000),
];

const FINE_STEPS_MS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500];
export const VALUE_AXIS_WIDTH = 62;

/** A function, so that uPlot asks again at each draw. */
export function colour(name: string): () => string {
  return () => themeColour(name);
}

export const AXIS: uPlot.Axis = {
  font: "11px system-ui, sans-serif",
  stroke: colour("muted"),
  grid: { stroke: colour("grid"), width: 1 },
  ticks: { show: false },
};

/** Keeps a plot the size of its box, until the observer is disconnected. */
export function followSize(plot: uPlot, box: HTMLElement): ResizeObserver {
  const resizes = new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width > 0) plot.setSize(contentRect);
  });
  resizes.observe(box);
  return resizes;
}

/** The size and axes of a chart against time. Charts that share it line up one above the other. */
export function timeFrame(
  formatValue: (value: number) => string,
  formatTime: (timeMs: number, stepMs: number) => string = formatAxisTime,
): Omit<uPlot.Options, "series"> {
  const timeAxis: uPlot.Axis = {
    ...AXIS,
    size: 24,
    // Fractions of a second make longer labels.
    space: (_plot, _axis, fromMs, toMs) =>
      toMs - fromMs < 20_000 ? (toMs - fromMs < 200 ? 130 : 100) : 84,
    incrs: formatTime === formatAxisTime ? TIME_STEPS_MS : [...FINE_STEPS_MS, ...TIME_STEPS_MS],
    values: (plot, splits, _axis, _space, stepMs) =>
      // A label centred on the last few pixels would be cut in half.
      splits.map((timeMs) =>
        plot.valToPos(timeMs, "x") > plot.bbox.width / uPlot.pxRatio - 16
          ? null
          : formatTime(timeMs, stepMs),
      ),
  };
  return {
    width: 400,
    height: 160,
    padding: [8, 10, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    axes: [
      timeAxis,
      {
        ...AXIS,
        size: VALUE_AXIS_WIDTH,
        space: 22,
        values: (_, splits) => splits.map(formatValue),
      },
    ],
  };
}
