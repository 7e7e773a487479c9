import type { Excerpt, PageRun } from "../../sim/results/report/page-data.js";
import { badge } from "../views/labels.js";
import { button, leftOut } from "./parts.js";
import { type Column, tableSection } from "./table.js";

export function runsSection(runs: Excerpt<PageRun>, onPick: (run: PageRun) => void): HTMLElement {
  const columns: Column<PageRun>[] = [
    { title: "Scenario", cell: (run) => button(run.name, () => onPick(run), "link") },
    { title: "Seed", cell: ({ seed }) => String(seed) },
    { title: "Verdict", cell: ({ ok }) => (ok ? badge("good", "Passed") : badge("bad", "Failed")) },
    { title: "Charts", cell: ({ detail }) => (detail ? "Yes" : "No") },
    { title: "First cause", cell: ({ cause }) => cause, wraps: true },
  ];
  return tableSection(
    "runs",
    "Runs",
    columns,
    runs.items,
    leftOut(runs, "first, failures leading,"),
  );
}
