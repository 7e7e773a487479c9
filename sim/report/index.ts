/**
 * The HTML report. For each run: make a `Recorder`, pass its `onSample` and `onOrder` to
 * `simulate`, and give `addRun` what `finish()` returns. Then call `writeReport` once.
 */
export { Recorder, type Recording } from "./recorder.js";
export { addRun, type ReportRun } from "./runs.js";
export { writeReport } from "./write.js";
