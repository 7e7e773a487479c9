import type { RunResult } from "../result.js";
import { DETAILED_RUNS_MAX } from "./limits.js";
import type { Recording } from "./recorder.js";

export interface ReportRun {
  /** The scenario, as the user named it. */
  name: string;
  /** The shell command that repeats the run. */
  replay: string;
  result: RunResult;
  /** Without it the run is listed with its verdict only. */
  recording?: Recording;
}

/** Of all the runs that were made, which may be more than are listed. */
export interface RunTotals {
  runs: number;
  failed: number;
}

/** The runs that get charts: failures before passes, and the earliest of each. */
export function detailedRuns(runs: ReportRun[]): ReportRun[] {
  return runs
    .filter(({ recording }) => recording)
    .sort((a, b) => Number(a.result.ok) - Number(b.result.ok))
    .slice(0, DETAILED_RUNS_MAX);
}

/** Appends a run, and frees the recordings that the report would leave out. */
export function addRun(runs: ReportRun[], run: ReportRun): void {
  runs.push({ ...run });
  const kept = detailedRuns(runs);
  for (const each of runs) if (!kept.includes(each)) each.recording = undefined;
}
