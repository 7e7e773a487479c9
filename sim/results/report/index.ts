/**
 * The HTML report. For each run: make a `Recorder`, pass its listeners to `simulate`, and
 * keep what `finish()` returns. Then give `writeReport` all the runs.
 */
export { Recorder, type Recording } from "./recorder.js";
export { type Failure, failuresOf } from "./part.js";
export type { ReportRun } from "./runs.js";
export { writeReport } from "./write.js";
