import type { PageFault, RunDetail } from "../../sim/results/report/page-data.js";
import {
  formatCount,
  formatElapsed,
  formatMs,
  formatPpm,
  formatSignedMs,
} from "../views/format.js";
import { button, leftOut } from "./parts.js";
import type { Section } from "./run-view.js";
import { type Column, tableSection } from "./table.js";

const IDS_NAMED_MAX = 6;

export function faultsOn(id: string, { faults, targets }: RunDetail): PageFault[] {
  const isStruck = targets.map((ids) => ids.includes(id));
  return faults.items.filter(({ target }) => typeof target === "string" || isStruck[target]);
}

export function faultEndMs({ atMs, forMs }: PageFault): number {
  return atMs + (forMs ?? Infinity);
}

function sizeOf({ direction, does, free, ageMs, byMs, byPpm, forMs }: PageFault): string {
  const parts = [
    direction ?? does,
    free !== undefined && `with ${formatCount(free)} free`,
    ageMs !== undefined && `from a copy ${formatElapsed(ageMs)} old`,
    byMs !== undefined && `by ${formatSignedMs(byMs)}`,
    byPpm !== undefined && `by ${formatPpm(byPpm)}`,
    forMs === null && "for good",
    forMs && `for ${forMs < 1000 ? formatMs(forMs) : formatElapsed(forMs)}`,
  ];
  return parts.filter(Boolean).join(" ");
}

export const faultsSection: Section = (view) => {
  const { faults, targets } = view.run;
  if (faults.total === 0) return undefined;
  const victims = ({ target }: PageFault): string => {
    if (typeof target === "string") return target === "all" ? "Every board" : "The gateway";
    const named = targets[target].slice(0, IDS_NAMED_MAX).join(", ");
    const others = targets[target].length - IDS_NAMED_MAX;
    return others > 0 ? `${named} and ${formatCount(others)} more` : named;
  };
  const moment = ({ atMs, target }: PageFault): HTMLElement => {
    const id = typeof target === "string" ? undefined : targets[target][0];
    return button(formatElapsed(atMs), () => view.emit("focus", id, atMs), "link");
  };
  const columns: Column<PageFault>[] = [
    { title: "At", cell: moment },
    { title: "Kind", cell: ({ kind }) => kind },
    { title: "Size", cell: sizeOf },
    { title: "Strikes", cell: victims, wraps: true },
  ];
  return tableSection("faults", "Faults", columns, faults.items, leftOut(faults, "earliest"));
};
