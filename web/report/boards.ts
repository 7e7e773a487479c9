import type { PageBoard } from "../../sim/results/report/page-data.js";
import { formatBound, formatCount, formatElapsed, formatMs } from "../views/format.js";
import { peakMemoryColumn } from "./load.js";
import { button, leftOut, note } from "./parts.js";
import type { Section } from "./run-view.js";
import { type Column, tableSection } from "./table.js";

type FigureName = {
  [Name in keyof PageBoard]-?: PageBoard[Name] extends number | null ? Name : never;
}[keyof PageBoard];

function figures(
  title: string,
  name: FigureName,
  format: (value: number) => string,
): Column<PageBoard> {
  return {
    title,
    cell: (board) => (board[name] === null ? formatMs(null) : format(board[name])),
    // A board with no samples is worse than any with some.
    figure: (board) => board[name] ?? Number.MAX_VALUE,
  };
}

/** Rounded down, so that 100% means every second. */
function formatShare(fraction: number): string {
  return `${(Math.floor(fraction * 1000) / 10).toFixed(1)}%`;
}

export const boardsSection: Section = (view) => {
  const { boards, warmupMs } = view.run;
  const columns: Column<PageBoard>[] = [
    { title: "Board", cell: ({ id }) => button(id, () => view.emit("focus", id), "link") },
    { title: "At the end", cell: ({ status }) => status },
    figures("Synced", "syncedFraction", formatShare),
    figures("Error RMS", "errorRmsMs", formatMs),
    figures("Error p99", "errorP99Ms", formatMs),
    figures("Error max", "errorMaxMs", formatMs),
    figures("Median bound", "boundMedianMs", formatBound),
    figures("Widest bound", "boundMaxMs", formatBound),
    figures("Busy", "busyFraction", (fraction) => `${(fraction * 100).toFixed(1)}%`),
    peakMemoryColumn(view.run),
    figures("Requests", "requests", formatCount),
    figures("Flash writes", "flashWrites", formatCount),
  ];
  const warmup = `Errors, bounds and time synced leave out the warmup of ${formatElapsed(warmupMs)}.`;
  const notes = [warmupMs > 0 ? note(warmup) : "", leftOut(boards, "worst")];
  return tableSection("boards", "Boards", columns, boards.items, ...notes);
};
