/**
 * The proven interval: arithmetic on round trips, rounded outward, with no statistics.
 *
 * "Speed" is raw milliseconds per gateway millisecond. The rating gives two facts about it: it is
 * always within the tolerance of 1, and it never differs from any of its own past values, or so
 * from any past mean, by more than the stability. Two intervals some time apart bound such a mean.
 */
import type { Rating } from "./api.js";
import type { Exchange } from "./exchange.js";

/** Four times the step of a double near today's time, so that rounding always goes outward. */
export const ROUNDING_MS = 0.001;

export interface Interval {
  earliest: number;
  latest: number;
}

/** What a run of exchanges proves. Its own interval holds at `rawMs`. */
export interface Evidence extends Interval {
  rawMs: number;
  bornRawMs: number;
  speedMin: number;
  speedMax: number;
  /** An earlier interval, from which the mean speed is measured. */
  anchorRawMs: number;
  anchorEarliest: number;
  anchorLatest: number;
}

/** Evidence that proves nothing yet. */
export function startEvidence(rating: Rating, rawMs: number): Evidence {
  return {
    rawMs,
    bornRawMs: rawMs,
    earliest: -Infinity,
    latest: Infinity,
    speedMin: 1 - rating.tolerancePpm / 1e6,
    speedMax: 1 + rating.tolerancePpm / 1e6,
    anchorRawMs: rawMs,
    anchorEarliest: -Infinity,
    anchorLatest: Infinity,
  };
}

/** The interval at another raw time, later or earlier. */
export function provenAt(evidence: Evidence, rawMs: number): Interval {
  const ifFastMs = (rawMs - evidence.rawMs) / evidence.speedMax;
  const ifSlowMs = (rawMs - evidence.rawMs) / evidence.speedMin;
  return {
    earliest: evidence.earliest + Math.min(ifFastMs, ifSlowMs) - ROUNDING_MS,
    latest: evidence.latest + Math.max(ifFastMs, ifSlowMs) + ROUNDING_MS,
  };
}

/** Adds an exchange. False means that no oscillator within the rating explains the evidence. */
export function admit(
  evidence: Evidence,
  exchange: Exchange,
  rating: Rating,
  slackMs: number,
): boolean {
  const rawMs = exchange.arrivedRawMs;
  const carried = provenAt(evidence, rawMs);
  const earliest = Math.max(carried.earliest, exchange.servedUntilMs - slackMs);
  const latest = Math.min(
    carried.latest,
    exchange.servedFromMs + (rawMs - exchange.sentRawMs) / evidence.speedMin + slackMs,
  );
  const spanRawMs = rawMs - evidence.anchorRawMs;
  const stability = rating.stabilityPpm / 1e6;
  evidence.speedMin = Math.max(
    evidence.speedMin,
    spanRawMs / (latest - evidence.anchorEarliest) - stability,
  );
  if (earliest > evidence.anchorLatest) {
    evidence.speedMax = Math.min(
      evidence.speedMax,
      spanRawMs / (earliest - evidence.anchorLatest) + stability,
    );
  }
  // A much narrower anchor soon makes up for its shorter span.
  if (2 * (latest - earliest) < evidence.anchorLatest - evidence.anchorEarliest) {
    evidence.anchorRawMs = rawMs;
    evidence.anchorEarliest = earliest;
    evidence.anchorLatest = latest;
  }
  evidence.rawMs = rawMs;
  evidence.earliest = earliest;
  evidence.latest = latest;
  return earliest <= latest && evidence.speedMin <= evidence.speedMax;
}

/** Keeps the evidence true after the raw clock has missed up to `lostMs`. */
export function allowForLostTime(evidence: Evidence, lostMs: number): void {
  evidence.latest += lostMs;
  evidence.anchorLatest += lostMs;
}
