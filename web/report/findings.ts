/** The violations and the expectations. */
import type { PageFinding, RunDetail } from "../../sim/results/report/page-data.js";
import { element } from "../views/dom.js";
import { formatCount, formatElapsed } from "../views/format.js";
import { badge } from "../views/labels.js";
import { button, type Content, leftOut } from "./parts.js";
import type { RunView, Section } from "./run-view.js";
import { type Column, tableSection } from "./table.js";

const BOARDS_SHOWN_MAX = 4;
const PINS_IN_VIEW_MS = 4000;

type Violation = RunDetail["violations"]["items"][number];
type Expectation = RunDetail["expectations"]["items"][number];

export const violationsSection: Section = (view) => {
  const { violations } = view.run;
  if (violations.total === 0) return undefined;
  const columns: Column<Violation>[] = [
    { title: "Promise", cell: ({ promise }) => badge("bad", promise) },
    { title: "Board", cell: ({ nodes }) => boardList(nodes) },
    { title: "First at", cell: (violation) => momentLink(view, violation) },
    { title: "What happened", cell: account, wraps: true },
  ];
  const rest = leftOut(violations, "earliest");
  return tableSection("violations", "Violations", columns, violations.items, rest);
};

export const expectationsSection: Section = (view) => {
  const { expectations } = view.run;
  if (expectations.total === 0) return undefined;
  view.on("focus", (_id, atMs) => {
    const missed = expectations.items.find(({ atS = NaN }) => atS * 1000 === atMs);
    // After the error's chart has taken the same link, since that says nothing about pins.
    if (missed?.name.startsWith("pin")) queueMicrotask(() => showPins(view, missed));
  });
  const columns: Column<Expectation>[] = [
    { title: "Result", cell: ({ ok }) => (ok ? badge("good", "Met") : badge("bad", "Missed")) },
    { title: "Expectation", cell: ({ name }) => name },
    {
      title: "Board",
      cell: ({ ok, node, nodes }) => (ok ? (node ?? "Every board") : boardList(nodes)),
    },
    { title: "At", cell: (expectation) => momentLink(view, expectation) },
    { title: "Measured", cell: account, wraps: true },
  ];
  const rest = leftOut(expectations, "first, misses leading,");
  return tableSection("expectations", "Expectations", columns, expectations.items, rest);
};

function showPins(view: RunView, { name, atS = 0, actual }: Expectation): void {
  const pins = view.element.querySelector("#pins");
  if (!pins || actual === null) return;
  view.showMoment(atS * 1000, Math.max(name === "pinSkew" ? 4 * actual : 0, PINS_IN_VIEW_MS));
  pins.scrollIntoView();
}

function momentLink(view: RunView, { nodes, atS }: PageFinding): Content {
  if (atS === undefined) return "";
  return button(formatElapsed(atS * 1000), () => view.emit("focus", nodes[0], atS * 1000), "link");
}

function account({ message, circumstances }: PageFinding): Content {
  if (circumstances === "") return message;
  return element("span", "", message, element("span", "circumstances", ` (${circumstances})`));
}

function boardList(ids: string[]): HTMLElement {
  if (ids.length <= BOARDS_SHOWN_MAX) return element("div", "board-list", ids.join(", "));
  const summary = element("summary", "", `${ids[0]} and ${formatCount(ids.length - 1)} more`);
  return element("details", "board-list", summary, ids.slice(1).join(", "));
}
