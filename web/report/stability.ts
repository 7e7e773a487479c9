import { element } from "../views/dom.js";
import { formatCount, formatMs } from "../views/format.js";
import { key } from "../views/labels.js";
import { type Figure, LogChart } from "./log-chart.js";
import { note, section } from "./parts.js";
import type { Section } from "./run-view.js";

const DECIMAL_UNITS = [
  { name: "s", sizeMs: 1e3 },
  { name: "ms", sizeMs: 1 },
  { name: "µs", sizeMs: 1e-3 },
  { name: "ns", sizeMs: 1e-6 },
];

/** Minutes and hours would hide that the lines of the axis are powers of ten. */
function formatDecadeMs(valueMs: number): string {
  const unit = DECIMAL_UNITS.find(({ sizeMs }) => valueMs >= sizeMs);
  if (!unit) return `${(valueMs / 1000).toExponential(0)} s`;
  return `${formatCount(Math.round(valueMs / unit.sizeMs))} ${unit.name}`;
}

const TIMES = { format: formatMs, formatAxis: formatDecadeMs };
const FIGURES: Figure[] = [
  {
    title: "Allan deviation, overlapping",
    field: "allan",
    format: (value) => value.toExponential(2),
    formatAxis: (value) => value.toExponential(0),
  },
  { title: "Time deviation", field: "timeDeviationMs", ...TIMES },
  { title: "MTIE", field: "mtieMs", ...TIMES },
];
const METHOD =
  "Against the averaging time τ, after the warmup. No window of now() spans a second without an " +
  "answer or a reboot that the scenario lists, so its curves end with its longest unbroken stretch.";

export const stabilitySection: Section = (view) => {
  const { items, total } = view.run.boards;
  const measured = items.flatMap(({ id, stability }) => (stability ? { id, stability } : []));
  if (measured.length === 0) return undefined;
  const charts = FIGURES.map((figure) => new LogChart(figure));
  const picker = element("select", "", ...measured.map(({ id }) => new Option(id)));
  picker.ariaLabel = "Board";
  const draw = (): void => {
    for (const chart of charts) chart.draw(measured[picker.selectedIndex].stability);
  };
  picker.addEventListener("change", draw);
  view.on("theme", draw);
  view.on("close", () => charts.forEach((chart) => chart.destroy()));
  view.on("focus", (id) => {
    const index = measured.findIndex((board) => board.id === id);
    if (index >= 0) picker.selectedIndex = index;
    draw();
  });
  draw();

  const keys = [key("truth", "now()"), key("oscillator", "Free-running oscillator")];
  const coverage = `This file has these curves for ${measured.length} of ${formatCount(total)} boards.`;
  return section(
    "stability",
    "Stability",
    element("div", "legend", ...keys, element("div", "toolbar", picker)),
    element("div", "charts", ...charts.map((chart) => chart.element)),
    note(measured.length < total ? `${METHOD} ${coverage}` : METHOD),
  );
};
