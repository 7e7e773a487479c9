/**
 * The best guess of gateway time and rate. It is statistical. It leans on the bound, and the bound
 * never uses it. Two filters assume different wander of the oscillator, and are weighted by how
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

/** The rate variance that a crystal in still air gains in a millisecond: 0.003 ppm/√s. */
const WANDER_MIN = 1e-20;

/** Times the stability, this is the further wander that the second filter assumes. */
const WANDER_PER_STABILITY = 2e-12;

/** Every filter keeps this much weight, so that it can win again when conditions change. */
const WEIGHT_MIN = 1 / 5e4;

export function startEstimate(state: Estimate, rateSpread: number): void {
  for (let i = 0; i < 2; i++) state.filters[i] = startFilter(state.guessRate, rateSpread);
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
    predict(filter, elapsedMs, wander);
    wander += WANDER_PER_STABILITY * state.stability;
    // A new era has a new anchor, and its jump says nothing about the rate.
    if (isFresh) {
      filter.timeTime += 1;
      filter.timeRate = 0;
    }
    // A prediction well outside the proven interval was too sure of itself, and of its rate.
    const provenMs = clamp(filter.timeMs, evidence.lowMs, evidence.highMs);
    const missSquared = (provenMs - filter.timeMs) * (provenMs - filter.timeMs);
    if (missSquared > 9 * filter.timeTime) {
      filter.timeMs = provenMs;
      filter.timeTime += 4 * missSquared;
      if (!isFresh) {
        const rateMiss = missSquared / (elapsedMs * elapsedMs + 1);
        filter.rateRate += Math.min(rateMiss, rateSpreadMax * rateSpreadMax);
      }
    }
    observe(filter, exchange.repliedMs, Math.max(highMs, exchange.repliedMs));
    filter.rate = clamp(filter.rate, 1 / evidence.speedMax, 1 / evidence.speedMin);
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
