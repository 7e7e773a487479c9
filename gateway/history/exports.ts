/** A board's history as CSV: for a spreadsheet, and as a trace for the simulator. */
import { stringify } from "csv-stringify/sync";
import { DEFAULT_INTERVAL_MS } from "../../firmware/core/wire.js";
import { NOT_RECORDED } from "../services/fleet/timeline.js";
import { inOrderOfHappening } from "./passes.js";
import { ExportRefusal } from "./refusal.js";
import { type Summary, toThousandths } from "./summary.js";
import type { HistoryEvent, HistoryPoint, Pass, Spread } from "./types.js";

/** About 25 MB of CSV. As a trace it is well under the simulator's limit. */
const EXPORT_ROWS_MAX = 200_000;

type Blank = Pick<HistoryPoint, "pass" | "atMs" | "spanMs" | "count"> & Partial<HistoryPoint>;

/** For this long after a boot or a fault, a board's estimate of its drift is mostly noise. */
const SETTLING_MS = 120_000;

const PARTS = ["min", "mean", "max"] as const;
const cellsOf = (spread?: Spread): (number | undefined)[] => PARTS.map((part) => spread?.[part]);
const columnsOf = (pattern: string): string[] => PARTS.map((part) => pattern.replace("*", part));

/** A gap is a row with no figures, at which a spreadsheet's chart breaks its line. */
export function toCsv(id: string, records: Iterable<Summary>, gaps: Pass[] = []): string {
  const blanks: Blank[] = gaps.map(({ pass, fromMs, toMs }) => ({
    pass,
    atMs: fromMs,
    spanMs: Math.round(toMs - fromMs),
    count: 0,
  }));
  const rows = [...collect(records), ...blanks]
    .sort(inOrderOfHappening)
    .map((point) => [
      id,
      new Date(point.atMs).toISOString(),
      point.spanMs / 1000,
      point.count,
      ...[point.errorMs, point.boundMs, point.driftPpm, point.rttMs].flatMap(cellsOf),
      point.pass,
      ...cellsOf(point.errorBoundMs),
      point.count === 0 ? NOT_RECORDED : "",
    ]);
  const columns = [
    ...["id", "time", "span_s", "samples"],
    ...["error_*_ms", "bound_*_ms", "drift_*_ppm", "rtt_*_ms"].flatMap(columnsOf),
    "pass",
    ...columnsOf("error_bound_*_ms"),
    "note",
  ];
  // An id may begin with a minus sign, which a spreadsheet takes for a formula.
  return stringify(rows, { header: true, columns, escape_formulas: true });
}

/**
 * The measured error is the clock's own plus half of the way down minus the way up. A trace takes
 * the clock to be right, and so puts all of it down to the link.
 */
export function toTrace(
  records: Iterable<Summary>,
  gaps: Pass[] = [],
  timeline: HistoryEvent[] = [],
): string {
  // The means of a roll-up would replay as a link with no jitter.
  const samples = collect(records)
    .filter(({ spanMs }) => spanMs === 0)
    .filter((sample, index, all) => index === 0 || inOrderOfHappening(all[index - 1], sample) < 0);
  if (samples.length < 2) {
    throw new ExportRefusal(404, "A trace needs two samples, and this range has fewer");
  }
  const driftsPpm = settledDriftsPpm(samples, timeline);
  let elapsedMs = 0;
  const rows = samples.map(({ atMs, pass, errorMs, rttMs }, index) => {
    const lastMs = samples[Math.max(index - 1, 0)].atMs;
    const isUnknown = gaps.some(
      (gap) => gap.pass === pass && gap.fromMs < atMs && gap.toMs > lastMs,
    );
    // After a step back or a gap in the record, the trace goes on as the next sample would have.
    if (index > 0) elapsedMs += atMs > lastMs && !isUnknown ? atMs - lastMs : DEFAULT_INTERVAL_MS;
    const downMs = Math.min(Math.max(rttMs.mean / 2 + errorMs.mean, 0), rttMs.mean);
    return [elapsedMs / 1000, driftsPpm[index], rttMs.mean - downMs, downMs].map(toThousandths);
  });
  return stringify(rows, { header: true, columns: ["time_s", "freq_ppm", "up_ms", "down_ms"] });
}

/** Rough estimates would replay as an oscillator that leaps, so the next settled one stands in. */
function settledDriftsPpm(samples: HistoryPoint[], timeline: HistoryEvent[]): number[] {
  const restarts = timeline.filter((event) =>
    event.kind === "condition"
      ? event.condition === "fault"
      : ["boot", "wake"].includes(event.kind),
  );
  // The range may begin just after one.
  let learningFromMs = samples[0].atMs;
  const agesMs = samples.map((sample) => {
    while (restarts.length > 0 && inOrderOfHappening(restarts[0], sample) <= 0) {
      learningFromMs = restarts[0].atMs;
      restarts.shift();
    }
    return Math.abs(sample.atMs - learningFromMs);
  });
  // Where none has settled, the most practised is the best there is.
  const settledMs = Math.min(
    SETTLING_MS,
    agesMs.reduce((most, ageMs) => Math.max(most, ageMs)),
  );
  let driftPpm = samples[agesMs.findLastIndex((ageMs) => ageMs >= settledMs)].driftPpm.mean;
  const driftsPpm: number[] = [];
  for (let index = samples.length - 1; index >= 0; index--) {
    if (agesMs[index] >= settledMs) driftPpm = samples[index].driftPpm.mean;
    driftsPpm.push(driftPpm);
  }
  return driftsPpm.reverse();
}

function collect(records: Iterable<Summary>): HistoryPoint[] {
  const points: HistoryPoint[] = [];
  for (const record of records) {
    if (points.push(record.toPoint()) <= EXPORT_ROWS_MAX) continue;
    throw new ExportRefusal(
      400,
      `The range has over ${EXPORT_ROWS_MAX} rows. Choose a shorter one`,
    );
  }
  return points.sort(inOrderOfHappening);
}
