/**
 * The best guess of gateway time and rate. It is statistical, and the bound never uses it.
 *
 * A leg's delay is a floor that both legs share, plus a wait that is never negative and has a long
 * tail. So each leg is one-sided evidence: a quick one says much and a slow one almost nothing, and
 * a clear uplink still counts while the downlink is jammed. A filter keeps a Gaussian belief in
 * time, rate and floor, and moves it to match the moments that each leg implies. Three filters
 * assume different wander of the oscillator, and are weighted by how well they have predicted.
 */
import type { Oscillator } from "./bound.js";
import type { Exchange } from "./exchange.js";
import { packed } from "./packed.js";

export interface Filter {
  timeMs: number;
  rate: number;
  floorMs: number;
  /** The covariances of those three. */
  timeTime: number;
  timeRate: number;
  timeFloor: number;
  rateRate: number;
  rateFloor: number;
  floorFloor: number;
  weight: number;
}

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

export function startEstimate(state: Estimate, rateSpread: number): void {
  for (let i = 0; i < 3; i++) {
    state.filters[i] = packed({
      timeMs: 0,
      rate: state.guessRate,
      floorMs: 1e6,
      timeTime: 0,
      timeRate: 0,
      timeFloor: 0,
      rateRate: rateSpread * rateSpread,
      rateFloor: 0,
      floorFloor: 0,
      weight: 1,
    });
  }
}

export function refine(state: Estimate, exchange: Exchange, isFresh: boolean): void {
  const elapsedMs = exchange.arrivedRawMs - state.guessRawMs;
  const lowMs = exchange.repliedMs;
  const highMs = exchange.askedMs + exchange.tripRawMs * state.guessRate;
  const halfMs = (highMs - lowMs) / 2;
  let wander = WANDER_MIN;
  let weights = 0;
  for (const filter of state.filters) {
    const predictedMs = filter.timeMs + filter.rate * elapsedMs;
    filter.timeMs = Math.min(Math.max(predictedMs, lowMs), highMs);
    const missMs = filter.timeMs - predictedMs;
    filter.timeTime +=
      elapsedMs * (2 * filter.timeRate + elapsedMs * filter.rateRate) + 4 * missMs * missMs;
    filter.timeRate += elapsedMs * filter.rateRate;
    filter.timeFloor += elapsedMs * filter.rateFloor;
    filter.rateRate += wander * elapsedMs + (isFresh ? 0 : (missMs / elapsedMs) ** 2);
    wander *= state.stability * 3e6;

    if (filter.timeTime > halfMs * halfMs) {
      const variance = filter.timeTime + (halfMs * halfMs) / 3;
      const pull = (lowMs + halfMs - filter.timeMs) / variance;
      const kept = (halfMs * halfMs) / 3 / variance;
      filter.timeMs += filter.timeTime * pull;
      filter.rate += filter.timeRate * pull;
      filter.rateRate -= (filter.timeRate * filter.timeRate) / variance;
      filter.timeTime *= kept;
      filter.timeRate *= kept;
      filter.timeFloor = 0;
      filter.rateFloor = 0;
    }
    const riseMs = Math.min(highMs - filter.timeMs, filter.timeMs - lowMs) - filter.floorMs;
    filter.floorFloor +=
      halfMs < filter.floorMs
        ? Math.min(filter.floorMs - halfMs, halfMs) ** 2 / 2
        : Math.min(Math.max(riseMs, 0), filter.floorMs) ** 2 / 2e3;
    filter.floorMs = Math.min(filter.floorMs, halfMs);

    for (let side = 1; side > -2; side -= 2) {
      const withTime = side * filter.timeTime + filter.timeFloor;
      const withRate = side * filter.timeRate + filter.rateFloor;
      const withFloor = side * filter.timeFloor + filter.floorFloor;
      const spreadMs = Math.sqrt(side * withTime + withFloor + (filter.floorMs / 9) ** 2);
      const waitMs = side * ((side < 0 ? lowMs : highMs) - filter.timeMs) - filter.floorMs;
      const tailMs = 3 * spreadMs + Math.max(waitMs, 0);
      const fit = 1 / (1 + 7 ** (-waitMs / spreadMs));
      const pull = 1 / tailMs - (1.5 * (1 - fit)) / spreadMs;
      const shrink = (3 * fit * (1 - fit)) / spreadMs / spreadMs;
      filter.weight *= Math.sqrt(fit / tailMs + 1e-9);
      filter.timeMs += withTime * pull;
      filter.rate += withRate * pull;
      filter.floorMs += withFloor * pull;
      filter.timeTime -= withTime * withTime * shrink;
      filter.timeRate -= withTime * withRate * shrink;
      filter.timeFloor -= withTime * withFloor * shrink;
      filter.rateRate -= withRate * withRate * shrink;
      filter.rateFloor -= withRate * withFloor * shrink;
      filter.floorFloor -= withFloor * withFloor * shrink;
    }
    weights += filter.weight;
  }
  state.guessRawMs = exchange.arrivedRawMs;
  state.guessMs = 0;
  state.guessRate = 0;
  for (const filter of state.filters) {
    filter.weight /= weights;
    state.guessMs += filter.weight * filter.timeMs;
    state.guessRate += filter.weight * filter.rate;
    filter.weight += 1 / 3e4;
  }
}
