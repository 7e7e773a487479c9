import { printColumns } from "../rig/report.js";
import type { Figures } from "./replay.js";
import { geometricMean, isMet, type Target } from "./targets.js";

const COLUMNS_MS: Record<string, (figures: Figures) => number | undefined> = {
  RMS: ({ rmsMs }) => rmsMs,
  chrony: ({ chrony }) => chrony?.defaultRmsMs,
  tuned: ({ chrony }) => chrony?.tunedRmsMs,
  SNTP: ({ sntpRmsMs }) => sntpRmsMs,
  bound: ({ boundMedianMs }) => boundMedianMs,
  "chrony max": ({ chrony }) => chrony?.statedMaxErrorMs,
};

export function printFigures(all: Figures[]): void {
  const byName = (read: (figures: Figures) => number | undefined): object =>
    Object.fromEntries(all.map((figures) => [figures.name, read(figures)]));
  const columns: Record<string, object> = {};
  for (const [title, read] of Object.entries(COLUMNS_MS)) {
    const values = all.flatMap((figures) => read(figures) ?? []);
    if (values.length === 0) continue;
    columns[title] = { ...byName(read), "geometric mean": geometricMean(values) };
  }
  printColumns({
    ...columns,
    requests: byName(({ requestsMax }) => requestsMax),
    misses: byName(({ misses }) => misses),
    backward: byName(({ backwardSteps }) => backwardSteps),
  });
}

export function printFiguresAtSpeeds(byBoard: Map<string, Figures[]>): void {
  const columns: Record<string, object> = {};
  for (const [board, all] of byBoard) {
    for (const title of ["RMS", "bound"]) {
      const cells = all.map(
        (figures) => [figures.name, COLUMNS_MS[title](figures) ?? NaN] as const,
      );
      const mean = geometricMean(cells.map(([, valueMs]) => valueMs));
      columns[`${board} ${title}`] = { ...Object.fromEntries(cells), "geometric mean": mean };
    }
  }
  printColumns(columns);
}

export function printTargets(targets: Target[]): void {
  const byName = (read: (target: Target) => unknown): object =>
    Object.fromEntries(targets.map((target) => [target.name, read(target)]));
  printColumns({
    actual: byName(({ actual }) => actual),
    "at most": byName(({ limit }) => limit),
    met: byName(isMet),
  });
}
