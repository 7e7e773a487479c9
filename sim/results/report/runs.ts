import type { Fewest } from "../output/replay.js";
import type { RunResult } from "../result.js";
import type { Recording } from "./recorder.js";

export interface ReportRun {
  /** The scenario, as the user named it. */
  name: string;
  /** The shell command that repeats the run. */
  replay: string;
  fewest?: Fewest[];
  result: RunResult;
  /** Without it the run is listed with its verdict only. */
  recording?: Recording;
}

/** Of all the runs that were made, which may be more than are listed. */
export interface RunTotals {
  runs: number;
  failed: number;
}
