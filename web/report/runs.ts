import type { Excerpt, PageRun } from "../../sim/results/report/page-data.js";
import { badge } from "../views/labels.js";
import { button, leftOut } from "./parts.js";
import { type Column, pagedTable } from "./table.js";
import { headlineOf } from "./verdict.js";

/** `mark` shows which run is open, and turns to its page. */
export function runsSection(
  runs: Excerpt<PageRun>,
  onPick: (index: number) => void,
): { element: HTMLElement; mark: (index: number) => void } {
  let current: PageRun | undefined;
  const link = (run: PageRun): HTMLElement =>
    Object.assign(
      button(run.name, () => onPick(runs.items.indexOf(run)), "link"),
      { ariaCurrent: String(run === current) },
    );
  const columns: Column<PageRun>[] = [
    { title: "Scenario", cell: link },
    { title: "Seed", cell: ({ seed }) => String(seed) },
    { title: "Verdict", cell: ({ ok }) => (ok ? badge("good", "Passed") : badge("bad", "Failed")) },
    { title: "Charts", cell: ({ detail }) => (detail ? "Yes" : "No") },
    {
      title: "First cause",
      cell: ({ cause }) => (cause ? `${headlineOf(cause)}: ${cause.message}` : ""),
      wraps: true,
    },
  ];
  const rest = leftOut(runs, "first, failures leading,");
  const { element, pager } = pagedTable("runs", "Runs", columns, runs.items, rest);
  return {
    element,
    mark: (index) => {
      current = runs.items[index];
      pager.show(runs.items, index);
    },
  };
}
