/**
 * The best guess of gateway time and rate. It is statistical. It leans on the bound, and the bound
 * never uses it. Two filters assume different wander of the oscillator, and are weighted by how
 * well they have predicted, so that one configuration suits a still crystal and a warm resonator.
 * "Tuned" means what it does in filter.ts.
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
  /**
   * The board's own share of each leg, as the least that its port has measured. A handler takes
   * `entryMs` to reach its stamp. From a request's stamp to that of the handler for its departure is
   * `departureMs`, so the request itself leaves `entryMs` sooner. With no report they cancel.
   */
  entryMs: number;
  departureMs: number;
}

export const ENTRY_MS_UNMEASURED = 1000;
export const DEPARTURE_MS_UNMEASURED = 2 * ENTRY_MS_UNMEASURED;

const FILTER_COUNT = 2;
/** The one that assumes the least wander. */
export const STILL_FILTER = 0;

/** The rate variance that a crystal in still air gains in a millisecond: (0.003 ppm)² a second. Tuned. */
const WANDER_MIN = 1e-20;

/** Times the stability, the second filter's further wander: (0.2 ppm)² a second at 20 ppm. Tuned. */
const WANDER_PER_STABILITY = 2e-12;

/** Every filter keeps this much weight, so that it can win again when conditions change. Tuned. */
const WEIGHT_MIN = 1 / 5e4;

/** The doubt, in ms², that a new era adds to the time. A larger jump is caught as a miss. Tuned. */
const NEW_ERA_VARIANCE = 1;

/** A prediction has missed when it is three standard deviations outside the proven interval. */
const MISS_VARIANCES = 3 * 3;

/** The truth is at least that miss away, so the deviation grows by twice the miss. Tuned. */
const VARIANCE_PER_MISS_SQUARED = 2 * 2;

/** The proven range of the rate is taken as two standard deviations each way. */
const SPREADS_PER_RANGE = 4;

/** In ms². Keeps two exchanges at one instant from dividing by zero. */
const ELAPSED_SQUARED_MIN = 1;

/**
 * @build part rare
 * @build cold
 */
export function startEstimate(state: Estimate, rateSpread: number): void {
  for (let i = 0; i < FILTER_COUNT; i++)
    state.filters[i] = startFilter(state.guessRate, rateSpread);
}

/**
 * A prediction well outside the proven interval was too sure of itself, and of its rate over the
 * `elapsedMs` in which the miss built up.
 */
function allowForMiss(filter: Filter, evidence: Evidence, elapsedMs: number): void {
  const provenMs = clamp(filter.timeMs, evidence.lowMs, evidence.highMs);
  const missSquared = (provenMs - filter.timeMs) * (provenMs - filter.timeMs);
  if (missSquared <= MISS_VARIANCES * filter.timeTime) return;
  const rateSpreadMax = (evidence.speedMax - evidence.speedMin) / SPREADS_PER_RANGE;
  const rateMiss = missSquared / (elapsedMs * elapsedMs + ELAPSED_SQUARED_MIN);
  filter.timeMs = provenMs;
  filter.timeTime += VARIANCE_PER_MISS_SQUARED * missSquared;
  filter.rateRate += Math.min(rateMiss, rateSpreadMax * rateSpreadMax);
}

/**
 * `evidence` already holds the exchange. `isFresh` says that the time scale may have moved.
 * @build part filter
 */
export function refine(
  state: Estimate,
  exchange: Exchange,
  evidence: Evidence,
  isFresh: boolean,
): void {
  const elapsedMs = exchange.arrivedRawMs - state.guessRawMs;
  const highMs = exchange.askedMs + exchange.tripRawMs * state.guessRate;
  let wander = WANDER_MIN;
  let weights = 0;
  for (const filter of state.filters) {
    predict(filter, elapsedMs, wander);
    wander += WANDER_PER_STABILITY * state.stability;
    // A new era has a new anchor, and its jump says nothing about the rate. Both of the rate's
    // covariances go: with one left they might fit no distribution, and the filter would diverge.
    if (isFresh) {
      filter.timeTime += NEW_ERA_VARIANCE;
      filter.timeRate = 0;
      filter.rateFloor = 0;
    }
    allowForMiss(filter, evidence, isFresh ? Infinity : elapsedMs);
    observe(filter, exchange.repliedMs, Math.max(highMs, exchange.repliedMs));
    filter.rate = clamp(filter.rate, 1 / evidence.speedMax, 1 / evidence.speedMin);
    weights += filter.weight;
  }
  state.guessRawMs = exchange.arrivedRawMs;
  // The filters take the legs' floors as equal, and so run ahead by half of the uplink's excess.
  state.guessMs = state.entryMs - state.departureMs / 2;
  state.guessRate = 0;
  for (const filter of state.filters) {
    filter.weight /= weights;
    state.guessMs += filter.weight * filter.timeMs;
    state.guessRate += filter.weight * filter.rate;
    filter.weight += WEIGHT_MIN;
  }
}
