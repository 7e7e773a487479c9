import "../views/style.css";
import "./report.css";
import type { PageData, PageRun } from "../../sim/results/report/page-data.js";
import { byId, element } from "../views/dom.js";
import { formatCount } from "../views/format.js";
import { badge } from "../views/labels.js";
import { onThemeChange } from "../views/theme.js";
import { leadingActivity, otherActivity } from "./activity-sections.js";
import { anomaliesSection } from "./anomalies.js";
import { boardsSection } from "./boards.js";
import { faultsSection } from "./faults.js";
import { expectationsSection, violationsSection } from "./findings.js";
import { breachedGroups, otherGroups } from "./group-sections.js";
import { mutexSection } from "./mutex/section.js";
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
  ...breachedGroups,
  leadingActivity,
  mutexSection,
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

function showRun(run: PageRun): void {
  view?.emit("close");
  const opened = run.detail && new RunView(run.detail);
  view = opened;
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
  element("main", "", data.runs.total > 1 ? runsSection(data.runs, showRun) : "", runElement),
);
if (data.runs.total > 0) showRun(data.runs.items[0]);
onThemeChange(() => view?.emit("theme"));
