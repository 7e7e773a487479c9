import "../views/style.css";
import "./report.css";
import type { PageData, PageRun } from "../../sim/results/report/page-data.js";
import { byId, element } from "../views/dom.js";
import { formatCount } from "../views/format.js";
import { badge } from "../views/labels.js";
import { onThemeChange } from "../views/theme.js";
import { leadingActivity, otherActivity } from "./activity-sections.js";
import { type Address, followAddress } from "./address.js";
import { anomaliesSection } from "./anomalies.js";
import { boardsSection } from "./boards.js";
import { faultsSection } from "./faults.js";
import { expectationsSection, violationsSection } from "./findings.js";
import { breachedGroups, otherGroups } from "./group-sections.js";
import { mutexSection } from "./mutex.js";
import { orderSection } from "./order.js";
import { peersSection, theoremSection } from "./peers.js";
import { RunView, type Section } from "./run-view.js";
import { runsSection } from "./runs.js";
import { stabilitySection } from "./stability.js";
import { timeSection } from "./time-section.js";
import { timeToolbar } from "./time-toolbar.js";
import { verdict } from "./verdict.js";

/** Top to bottom. */
const SECTIONS: Section[] = [
  violationsSection,
  expectationsSection,
  (view) => (view.run.failures.length === 0 ? mutexSection(view) : undefined),
  ...breachedGroups,
  leadingActivity,
  (view) => (view.run.failures.length > 0 ? mutexSection(view) : undefined),
  peersSection,
  theoremSection,
  orderSection,
  anomaliesSection,
  (view) => (view.run.peers ? undefined : timeSection(view)),
  ...otherGroups,
  ...otherActivity,
  stabilitySection,
  boardsSection,
  faultsSection,
];

const data: PageData = JSON.parse(byId("data").textContent);
const runElement = element("div", "");
let view: RunView | undefined;
let runIndex = -1;
let isFollowing = false;
const visit = followAddress(show);
const runs = runsSection(data.runs, (run) => {
  visit({ run });
  show({ run });
});

function show({ run, board, atMs }: Address): void {
  if (data.runs.total === 0) return;
  const index = run !== undefined && run in data.runs.items ? run : 0;
  if (index !== runIndex) showRun(data.runs.items[index]);
  runIndex = index;
  runs.mark(index);
  if (view && (board !== undefined || atMs !== undefined)) {
    // An address rounds its time, and sections know a failure by its exact one.
    const failure = view.run.failures.find(
      (each) => each.nodes[0] === board && Math.abs(each.atMs - (atMs ?? NaN)) <= 0.5,
    );
    isFollowing = true;
    view.emit("focus", board, failure?.atMs ?? atMs);
    isFollowing = false;
    return;
  }
  view?.zoomTo({ fromMs: 0, toMs: view.run.durationMs });
  if (run === undefined) return;
  const heading = runElement.querySelector<HTMLElement>(".verdict");
  heading?.focus({ preventScroll: true });
  heading?.scrollIntoView();
}

function showRun(run: PageRun): void {
  view?.emit("close");
  const opened = run.detail && new RunView(run.detail);
  view = opened;
  // Before any section scrolls, so that Back returns to where the reader was.
  opened?.on("focus", (board, atMs) => isFollowing || visit({ run: runIndex, board, atMs }));
  const sections = opened ? SECTIONS.flatMap((section) => section(opened) ?? []) : [];
  const page = opened?.element ?? element("div", "run");
  page.append(verdict(run), ...sections);
  if (opened) page.querySelector("section:has(.time-cursor)")?.before(timeToolbar(opened));
  runElement.replaceChildren(page);
}

function overallBadge({ runs, failedRuns }: PageData): HTMLElement {
  const [total, failed] = [runs.total, failedRuns].map((count) => formatCount(count));
  if (failedRuns > 0)
    return badge("bad", runs.total > 1 ? `${failed} of ${total} runs failed` : "Failed");
  return badge("good", runs.total === 1 ? "Passed" : `${total} runs passed`);
}

document.body.append(
  element(
    "header",
    "masthead",
    element("h1", "", "driftlock"),
    element("span", "muted", "Simulation report"),
    overallBadge(data),
  ),
  element("main", "", data.runs.total > 1 ? runs.element : "", runElement),
);
onThemeChange(() => view?.emit("theme"));
