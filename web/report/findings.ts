/** The violations and the expectations. */
import type { ExpectationResult, Violation } from "../../sim/results/result.js";
import { formatElapsed } from "../views/format.js";
import { badge } from "../views/labels.js";
import { button, leftOut } from "./parts.js";
import type { Section } from "./run-view.js";
import { type Column, tableSection } from "./table.js";

export const violationsSection: Section = (view) => {
  const { violations } = view.run;
  if (violations.total === 0) return undefined;
  const moment = ({ node, atS }: Violation): HTMLElement =>
    button(formatElapsed(atS * 1000), () => view.emit("focus", node, atS * 1000), "link");
  const columns: Column<Violation>[] = [
    { title: "Promise", cell: ({ promise }) => badge("bad", promise) },
    { title: "Board", cell: ({ node }) => node },
    { title: "First at", cell: moment },
    { title: "What happened", cell: ({ message }) => message, wraps: true },
  ];
  const rest = leftOut(violations, "earliest");
  return tableSection("violations", "Violations", columns, violations.items, rest);
};

export const expectationsSection: Section = ({ run: { expectations } }) => {
  if (expectations.total === 0) return undefined;
  const columns: Column<ExpectationResult>[] = [
    { title: "Result", cell: ({ ok }) => (ok ? badge("good", "Met") : badge("bad", "Missed")) },
    { title: "Expectation", cell: ({ name }) => name },
    { title: "Board", cell: ({ node }) => node ?? "Every board" },
    { title: "Measured", cell: ({ message }) => message, wraps: true },
  ];
  const rest = leftOut(expectations, "first, misses leading,");
  return tableSection("expectations", "Expectations", columns, expectations.items, rest);
};
