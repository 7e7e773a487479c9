/** How each kind of stamp orders a cause and its effect through a wire, which no stamp travels. */
import type { Hybrid, Stamp } from "../../../firmware/core/order-api.js";
import type { Comparisons } from "./causality.js";

/** `wrong` puts the effect first, and `unknown` does not order the two. Both are anomalies. */
export type Verdict = "right" | "wrong" | "unknown";
export type StampKind = "lamport" | "vector" | "hybrid" | "physical" | "now";

export interface Anomalies extends Record<StampKind, { wrong: number; unknown: number }> {
  /** How many effects came through wires. */
  effects: number;
}

const STAMP_TITLES: Record<StampKind, string> = {
  lamport: "Lamport order",
  vector: "vectors",
  hybrid: "hybrid",
  physical: "physical bounds",
  now: "now()",
};

/** A stamp, and what its board's `now()` read. */
export interface Moment {
  stamp: Stamp;
  nowMs: number | undefined;
}

const VERDICTS: Record<string, Verdict> = { before: "right", after: "wrong" };

export function judgeEffect(
  order: Comparisons,
  cause: Moment,
  effect: Moment,
): Record<StampKind, Verdict> {
  const [a, b] = [cause.stamp, effect.stamp];
  return {
    lamport: byLead(-order.compareTotal(a, b)),
    vector: VERDICTS[order.compare(a, b)] ?? "unknown",
    hybrid: byLead(a.hybrid && b.hybrid ? hybridLead(a.hybrid, b.hybrid) : 0),
    physical: VERDICTS[order.compareTime(a, b)] ?? "unknown",
    now: byLead((effect.nowMs ?? NaN) - (cause.nowMs ?? NaN)),
  };
}

export function noAnomalies(): Anomalies {
  const kinds = Object.keys(STAMP_TITLES).map((kind) => [kind, { wrong: 0, unknown: 0 }]);
  return { effects: 0, ...Object.fromEntries(kinds) };
}

export function countEffect(anomalies: Anomalies, verdicts: Record<StampKind, Verdict>): void {
  anomalies.effects++;
  for (const [kind, verdict] of Object.entries(verdicts)) {
    if (verdict !== "right") anomalies[kind as StampKind][verdict]++;
  }
}

/** For the terminal. */
export function formatAnomalies(anomalies: Anomalies | undefined): string[] {
  if (!anomalies) return [];
  const row = (title: string, wrong: unknown, unknown: unknown): string =>
    `${title.padEnd(16)}${String(wrong).padStart(9)}${String(unknown).padStart(9)}`;
  return [
    "",
    `Effects through wires: ${anomalies.effects}`,
    row("anomalies under", "wrong", "unknown"),
    ...Object.entries(STAMP_TITLES).map(([kind, title]) => {
      const { wrong, unknown } = anomalies[kind as StampKind];
      return row(title, wrong, unknown);
    }),
  ];
}

function byLead(lead: number): Verdict {
  return lead > 0 ? "right" : lead < 0 ? "wrong" : "unknown";
}

function hybridLead(cause: Hybrid, effect: Hybrid): number {
  return effect.map((part, at) => part - cause[at]).find((lead) => lead !== 0) ?? 0;
}
