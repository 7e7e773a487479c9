/** A chart for each board, a page at a time. */
import type { PageBoard } from "../../sim/results/report/page-data.js";
import { element } from "../views/dom.js";
import { key } from "../views/labels.js";
import { Pager } from "./pager.js";
import { button, note, section } from "./parts.js";
import type { Section } from "./run-view.js";
import { TimePanel } from "./time-panel.js";

const CHARTS_PER_PAGE = 6;
/** What a jump to one moment shows around it. */
const FOCUS_SLOTS = 120;
const KEYS = {
  truth: "Error",
  bound: "Proven bound",
  fault: "Injected fault",
  violation: "Failure",
  limit: "Limit",
  warmup: "Warmup",
  holdover: "Holdover",
  silent: "Off or unsynced",
  "clock-fault": "Clock in fault",
};
const HELP =
  "Drag across a chart to zoom. Each slot shows the extremes of its seconds. Boards are worst first.";

export const timeSection: Section = (view) => {
  const { run } = view;
  const boards = run.boards.items;
  // Beside the bound, a limit on the error is too small to see.
  let fitsBound = !boards[0]?.missed.some(({ name }) => name.startsWith("error"));
  let panels: TimePanel[] = [];

  const grid = element("div", "charts timelines");
  const { cursor } = view;
  function draw(): void {
    for (const panel of panels) panel.draw(fitsBound);
  }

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
  fitError.ariaPressed = String(!fitsBound);
  const toolbar = element("div", "toolbar", filter, pager.element, fitError);

  const legend = element("div", "legend", ...Object.entries(KEYS).map((entry) => key(...entry)));
  const whole = section("time", "Error and bound", legend, toolbar, grid, note(HELP));
  view.on("theme", draw);
  view.on("range", draw);
  view.on("cursor", () => panels.forEach((panel) => panel.read()));
  view.on("close", () => pager.show([]));
  view.on("focus", (id, atMs) => {
    const index = Math.max(
      boards.findIndex((board) => board.id === id),
      0,
    );
    const lengthMs = FOCUS_SLOTS * boards[index].timeline.slotMs;
    if (atMs !== undefined) view.showMoment(atMs, lengthMs);
    filter.value = "";
    pager.show(boards, index);
    const picked = panels[index % CHARTS_PER_PAGE].element;
    picked.classList.toggle("picked", boards[index].id === id);
    picked.scrollIntoView({ block: "center" });
  });
  pager.show(boards);
  return whole;
};
