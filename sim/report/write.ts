import { writeFileSync } from "node:fs";
import type { ReportRun } from "./runs.js";

export function writeReport(path: string, runs: ReportRun[]): void {
  writeFileSync(path, JSON.stringify(runs.map(({ result }) => result)));
}
