/** Fits any number of runs into one file's limits, keeping first what went wrong. */
import { describePeers } from "../../checks/peer/describe.js";
import type { RunResult } from "../result.js";
import { condenseBoards } from "./condense-boards.js";
import { condenseFaults } from "./condense-faults.js";
import { causeOf, condenseFindings } from "./condense-findings.js";
import { DETAILED_RUNS_MAX, FILE_FINDINGS_MAX, LISTED_RUNS_MAX } from "./limits.js";
import { condenseOrder } from "./order-recorder.js";
import type { PageData, PageRun, RunDetail } from "./page-data.js";
import { failuresOf } from "./part.js";
import type { Recording } from "./recorder.js";
import type { ReportRun, RunTotals } from "./runs.js";

export function condense(runs: ReportRun[], totals?: RunTotals): PageData {
  const listed = runs
    .toSorted((a, b) => Number(a.result.ok) - Number(b.result.ok))
    .slice(0, LISTED_RUNS_MAX);
  const detailed = new Set(listed.filter(({ recording }) => recording).slice(0, DETAILED_RUNS_MAX));
  const describe = (run: ReportRun): PageRun => {
    const { name, replay, fewest, result, recording } = run;
    const { seed, digest, ok } = result;
    const detail =
      recording && detailed.has(run) ? detailOf(result, recording, 1 / detailed.size) : undefined;
    return { name, seed, digest, ok, replay, cause: causeOf(result), fewest, detail };
  };
  return {
    version: 1,
    runs: { items: listed.map(describe), total: totals?.runs ?? runs.length },
    failedRuns: totals?.failed ?? runs.filter(({ result }) => !result.ok).length,
  };
}

/** `share` is this run's part of the file. */
function detailOf(result: RunResult, recording: Recording, share: number): RunDetail {
  const boards = condenseBoards(result, recording, share);
  return {
    startMs: recording.startMs,
    durationMs: recording.durationMs,
    warmupMs: recording.warmupMs,
    ...condenseFindings(result, share),
    failures: failuresOf(result).slice(0, FILE_FINDINGS_MAX * share),
    parts: recording.parts,
    ...condenseFaults(result, recording, share),
    boards,
    order: recording.order && condenseOrder(recording.order, share),
    anomalies: result.anomalies,
    peers: result.peers && describePeers(result.peers),
  };
}
