/** A run as text for the terminal. */
import { alignColumns } from "../columns.js";
import type { PairTally, Tally } from "./tally.js";

/** Every pair of ten boards. `--json` has them all. */
const PAIRS_SHOWN_MAX = 45;
const HEADINGS = ["pair", "mean ms", "worst ms", "bounds"];

export function describeProgress(tally: Tally, elapsedMs: number): string {
  const [worst] = tally.pairs();
  const skew = worst ? `, worst skew ${Math.abs(worst.worstMs).toFixed(3)} ms` : "";
  return `${Math.round(elapsedMs / 1000)}s: ${describeCount(tally)}${skew}`;
}

export function describeResult(tally: Tally, isPassed: boolean): string {
  const pairs = tally.pairs();
  const rows = pairs
    .slice(0, PAIRS_SHOWN_MAX)
    .map((pair) => [
      `${pair.a} - ${pair.b}`,
      signed(pair.meanMs),
      signed(pair.worstMs),
      describeBounds(pair),
    ]);
  const hidden = pairs.length - rows.length;
  return [
    ...(rows.length > 0 ? alignColumns([HEADINGS, ...rows], [1, 2]) : []),
    ...(hidden > 0 ? [`${hidden} closer pairs are left out.`] : []),
    `${isPassed ? "Passed" : "Failed"}: ${describeCount(tally)}.`,
  ].join("\n");
}

function describeCount({ matched, pulses }: Tally): string {
  return `${matched} of ${pulses} pulses matched`;
}

function describeBounds({ boundsCompared, disjoint }: PairTally): string {
  if (boundsCompared === 0) return "none";
  return disjoint > 0 ? `DISJOINT at ${disjoint}` : "overlap";
}

function signed(valueMs: number): string {
  return (valueMs > 0 ? "+" : "") + valueMs.toFixed(3);
}
