/** What every uPlot chart shares. Colours come from theme.css. */
import type uPlot from "uplot";
import "uplot/dist/uPlot.min.css";

/** A function, so that uPlot asks again at each draw. */
export function colour(name: string): () => string {
  return () => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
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
