/**
 * The proven interval: arithmetic on round trips, rounded outward, with no statistics.
 *
 * "Speed" is raw milliseconds per gateway millisecond. The rating gives two facts about it: it is
 * always within the tolerance of 1, and it never differs from any of its own past values, or so
 * from any past mean, by more than the stability. Two intervals some time apart bound such a mean.
 */
import type { Exchange } from "./exchange.js";
import { HORIZON_MS } from "./limits.js";
import { packed, shortLived } from "./packed.js";

/** Four times the step of a double near today's time, so that rounding always goes outward. */
export const ROUNDING_MS = 1 / 1024;

/** The rating, as fractions. */
export interface Oscillator {
  tolerance: number;
  stability: number;
}

export interface Interval {
  fromMs: number;
  untilMs: number;
}

/** What a run of exchanges proves. Its own interval holds at `atRawMs`. */
export interface Evidence {
  atRawMs: number;
  lowMs: number;
  highMs: number;
  bornRawMs: number;
  speedMin: number;
  speedMax: number;
  /** An earlier interval, from which the mean speed is measured. */
  anchorRawMs: number;
  anchorLowMs: number;
  anchorHighMs: number;
}

/** Wider than any date that the wire format can carry. */
const UNKNOWN_MS = 1e14;

/** An interval this many times narrower becomes the anchor. It soon makes up for its shorter span. */
const ANCHOR_NARROWING = 2;

/**
 * Evidence that proves nothing yet.
 * @build part timekeeper
 */
export function startEvidence(state: Oscillator, rawMs: number): Evidence {
  return packed({
    atRawMs: rawMs,
    lowMs: 0,
    highMs: UNKNOWN_MS,
    speedMin: 1 - state.tolerance,
    speedMax: 1 + state.tolerance,
    bornRawMs: rawMs,
    anchorRawMs: rawMs,
    anchorLowMs: 0,
    anchorHighMs: UNKNOWN_MS,
  });
}

/**
 * The interval at another raw time, later or earlier. What was learned of the speed reaches no
 * further back than it does forward, so an older time has only the tolerance.
 */
export function provenAt(state: Oscillator, evidence: Evidence, rawMs: number): Interval {
  const elapsedRawMs = rawMs - evidence.atRawMs;
  const isOld = elapsedRawMs < -HORIZON_MS;
  const ifFastMs = elapsedRawMs / (isOld ? 1 + state.tolerance : evidence.speedMax);
  const ifSlowMs = elapsedRawMs / (isOld ? 1 - state.tolerance : evidence.speedMin);
  return shortLived({
    fromMs: evidence.lowMs + Math.min(ifFastMs, ifSlowMs) - ROUNDING_MS,
    untilMs: evidence.highMs + Math.max(ifFastMs, ifSlowMs) + ROUNDING_MS,
  });
}

/** The raw time at which the interval will begin at `timeMs`. */
export function rawWhenProven(evidence: Evidence, timeMs: number): number {
  return evidence.atRawMs + (timeMs - evidence.lowMs + ROUNDING_MS) * evidence.speedMax;
}

/**
 * Adds an exchange. False means that no oscillator within the rating explains the evidence.
 * @build part timekeeper
 */
export function admit(state: Oscillator, evidence: Evidence, exchange: Exchange): boolean {
  const rawMs = exchange.arrivedRawMs;
  const carried = provenAt(state, evidence, rawMs);
  const lowMs = Math.max(carried.fromMs, exchange.repliedMs);
  const highMs = Math.min(
    carried.untilMs,
    exchange.askedMs + exchange.tripRawMs / evidence.speedMin,
  );
  const spanRawMs = rawMs - evidence.anchorRawMs;
  evidence.speedMin = Math.max(
    evidence.speedMin,
    spanRawMs / (highMs - evidence.anchorLowMs) - state.stability,
  );
  if (lowMs > evidence.anchorHighMs) {
    evidence.speedMax = Math.min(
      evidence.speedMax,
      spanRawMs / (lowMs - evidence.anchorHighMs) + state.stability,
    );
  }
  if (ANCHOR_NARROWING * (highMs - lowMs) < evidence.anchorHighMs - evidence.anchorLowMs) {
    evidence.anchorRawMs = rawMs;
    evidence.anchorLowMs = lowMs;
    evidence.anchorHighMs = highMs;
  }
  evidence.atRawMs = rawMs;
  evidence.lowMs = lowMs;
  evidence.highMs = highMs;
  return lowMs <= highMs && evidence.speedMin <= evidence.speedMax;
}
