/**
 * The best guess of gateway time and rate. It is statistical. It leans on the bound, and the bound
 * never uses it. Three filters assume different wander of the oscillator, and are weighted by how
 * well they have predicted, so that one configuration suits a still crystal and a warm resonator.
 */
import type { Evidence, Oscillator } from "./bound.js";
import type { Exchange } from "./exchange.js";
import { clamp, type Filter, observe, predict, startFilter } from "./filter.js";

export interface Estimate extends Oscillator {
  filters: Filter[];
  /** The guess `guessMs` is for this raw time. */
  guessRawMs: number;
  guessMs: number;
  /** Gateway milliseconds per raw millisecond. */
  guessRate: number;
}

/** The rate variance that a crystal in still air gains in a millisecond: 0.002 ppm/√s. */
const WANDER_MIN = 4e-21;

/** Times the root of the stability, this is the ratio of wander from one filter to the next. */
const WANDER_SPACING = 2e4;

/** Every filter keeps this much weight, so that it can win again when conditions change. */
const WEIGHT_MIN = 1 / 5e4;

export function startEstimate(state: Estimate, rateSpread: number): void {
  for (let i = 0; i < 3; i++) state.filters[i] = startFilter(state.guessRate, rateSpread);
}

/** `evidence` already holds the exchange. `isFresh` says that the time scale may have moved. */
export function refine(
  state: Estimate,
  exchange: Exchange,
  evidence: Evidence,
  isFresh: boolean,
): void {
  const elapsedMs = exchange.arrivedRawMs - state.guessRawMs;
  const highMs = exchange.askedMs + exchange.tripRawMs * state.guessRate;
  const rateSpreadMax = (evidence.speedMax - evidence.speedMin) / 4;
  let wander = WANDER_MIN;
  let weights = 0;
  for (const filter of state.filters) {
    filter.rate = clamp(filter.rate, 1 / evidence.speedMax, 1 / evidence.speedMin);
    predict(filter, elapsedMs, wander);
    wander *= WANDER_SPACING * Math.sqrt(state.stability);
    // A prediction outside the proven interval was too sure of itself.
    const provenMs = clamp(filter.timeMs, evidence.lowMs, evidence.highMs);
    const missMs = Math.abs(provenMs - filter.timeMs);
    const rateMiss = Math.min(missMs / (elapsedMs + 1), rateSpreadMax);
    filter.timeMs = provenMs;
    filter.timeTime += 4 * missMs * missMs;
    if (isFresh) filter.timeTime += 1;
    else if (filter.rateRate < rateSpreadMax * rateSpreadMax)
      filter.rateRate += rateMiss * rateMiss;
    observe(filter, exchange.repliedMs, Math.max(highMs, exchange.repliedMs));
    weights += filter.weight;
  }
  state.guessRawMs = exchange.arrivedRawMs;
  state.guessMs = 0;
  state.guessRate = 0;
  for (const filter of state.filters) {
    filter.weight /= weights;
    state.guessMs += filter.weight * filter.timeMs;
    state.guessRate += filter.weight * filter.rate;
    filter.weight += WEIGHT_MIN;
  }
}
