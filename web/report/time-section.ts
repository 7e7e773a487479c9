/** A chart for each board, a page at a time. They share their time range and their cursor. */
import type { PageBoard } from "../../sim/results/report/page-data.js";
import { element, setText } from "../views/dom.js";
import { formatElapsed } from "../views/format.js";
import { key } from "../views/labels.js";
import type { TimeRange } from "../views/sync-history.js";
import { TimeCursor } from "../views/time-cursor.js";
import { Pager } from "./pager.js";
import { button, note, section } from "./parts.js";
import type { Section } from "./run-view.js";
import { rangeAround } from "./slots.js";
import { TimePanel } from "./time-panel.js";

const CHARTS_PER_PAGE = 6;
/** What a jump to one moment shows around it. */
const FOCUS_SLOTS = 120;
const KEYS = {
  truth: "Error",
  bound: "Proven bound",
  fault: "Injected fault",
  violation: "Violation",
  holdover: "Holdover",
  silent: "Off or unsynced",
  "clock-fault": "Clock in fault",
};
const HELP =
  "Drag across a chart to zoom. Each slot shows the extremes of its seconds. Boards are worst first.";

export const timeSection: Section = (view) => {
  const { run } = view;
  const boards = run.boards.items;
  let fitsBound = true;
  let panels: TimePanel[] = [];

  const grid = element("div", "charts timelines");
  const cursor = new TimeCursor(grid, () => panels.forEach((panel) => panel.read()), zoomTo);
  const wholeRun = { fromMs: 0, toMs: run.durationMs };
  cursor.range = wholeRun;
  const rangeLabel = element("span", "muted range");
  function draw(): void {
    const { fromMs, toMs } = cursor.range;
    const [from, to] = [fromMs, toMs].map((atMs) => Math.round(atMs / 1000) * 1000);
    setText(rangeLabel, `${formatElapsed(from)} to ${formatElapsed(to)}`);
    for (const panel of panels) panel.draw(fitsBound);
  }
  function zoomTo({ fromMs, toMs }: TimeRange): void {
    cursor.range = rangeAround((fromMs + toMs) / 2, toMs - fromMs, run.durationMs);
    draw();
  }
  const select = (from: number, to: number): void => zoomTo(cursor.rangeOf(from, to));

  const pager = new Pager<PageBoard>(CHARTS_PER_PAGE, (page) => {
    for (const panel of panels) panel.destroy();
    panels = page.map((board) => new TimePanel(board, run, cursor));
    grid.replaceChildren(...panels.map((panel) => panel.element));
    if (page.length === 0) grid.append(element("p", "panel empty", "No board has such an id."));
    draw();
  });
  const filter = Object.assign(element("input", ""), {
    type: "search",
    placeholder: "Filter by id",
    ariaLabel: "Filter by id",
    hidden: boards.length <= CHARTS_PER_PAGE,
  });
  filter.addEventListener("input", () => {
    const wanted = filter.value.trim().toLowerCase();
    pager.show(boards.filter(({ id }) => id.toLowerCase().includes(wanted)));
  });
  const fitError = button("Fit the error", () => {
    fitsBound = !fitsBound;
    fitError.ariaPressed = String(!fitsBound);
    draw();
  });
  fitError.ariaPressed = "false";
  const toolbar = element(
    "div",
    "toolbar",
    filter,
    pager.element,
    rangeLabel,
    button("Earlier", () => select(-0.5, 0.5)),
    button("Later", () => select(0.5, 1.5)),
    button("Zoom in", () => select(0.25, 0.75)),
    button("Zoom out", () => select(-0.5, 1.5)),
    button("Whole run", () => zoomTo(wholeRun)),
    fitError,
  );

  const legend = element("div", "legend", ...Object.entries(KEYS).map((entry) => key(...entry)));
  const whole = section("time", "Error and bound", legend, toolbar, grid, note(HELP));
  view.on("theme", draw);
  view.on("close", () => pager.show([]));
  view.on("focus", (id, atMs) => {
    const index = Math.max(
      boards.findIndex((board) => board.id === id),
      0,
    );
    const lengthMs = FOCUS_SLOTS * boards[index].timeline.slotMs;
    if (atMs !== undefined) cursor.range = rangeAround(atMs, lengthMs, run.durationMs);
    filter.value = "";
    pager.show(boards, index);
    const picked = panels[index % CHARTS_PER_PAGE].element;
    picked.classList.toggle("picked", boards[index].id === id);
    picked.scrollIntoView({ block: "center" });
  });
  pager.show(boards);
  return whole;
};
