/**
 * One Gaussian belief in gateway time, rate and delay floor.
 *
 * A leg's delay is a floor that both legs share, plus a wait that is never negative and has a long
 * tail. So a leg is one-sided evidence: a quick one says much and a slow one almost nothing, and a
 * clear uplink still counts while the downlink is jammed. Each leg moves the belief to match the
 * moments of that likelihood. Only + - * / and square roots are used, since NodeMCU has no
 * `exp` and runtimes round powers differently.
 */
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
  /** Running medians of each leg's wait. */
  upWaitMs: number;
  downWaitMs: number;
  /** How blurred the floor is, in median waits. Real Wi-Fi thins out toward its minimum. */
  softness: number;
  weight: number;
}

const SOFTNESS_MIN = 1 / 20;
const SOFTNESS_MAX = 1 / 2;

/** How fast the softness follows the gradient of the likelihood. */
const SOFTNESS_GAIN = 1 / 20;

/** The factor by which a running median moves toward each sample. */
const MEDIAN_STEP = 13 / 12;

/** The share of a wait's square that is taken as a sign that the floor has risen. */
const FLOOR_RISE_GAIN = 1 / 1500;

/** Keeps a run of equal delays, which only a simulation has, from dividing by zero. */
const WAIT_MS_MIN = 1 / 500;

export function clamp(value: number, min: number, max: number): number {
  return value < min ? min : value > max ? max : value;
}

export function startFilter(rate: number, rateSpread: number): Filter {
  return packed({
    timeMs: 0,
    rate,
    floorMs: 1e6,
    timeTime: 0,
    timeRate: 0,
    timeFloor: 0,
    rateRate: rateSpread * rateSpread,
    rateFloor: 0,
    floorFloor: 0,
    upWaitMs: 1,
    downWaitMs: 1,
    softness: 1 / 5,
    weight: 1,
  });
}

/** `wander` is the variance that the rate gains in a millisecond. */
export function predict(filter: Filter, elapsedMs: number, wander: number): void {
  filter.timeMs += elapsedMs * filter.rate;
  filter.timeTime += elapsedMs * (2 * filter.timeRate + elapsedMs * filter.rateRate);
  filter.timeRate += elapsedMs * filter.rateRate;
  filter.timeFloor += elapsedMs * filter.rateFloor;
  filter.rateRate += elapsedMs * wander;
}

/** Takes in an exchange that puts the time between `lowMs` and `highMs`. */
export function observe(filter: Filter, lowMs: number, highMs: number): void {
  const halfMs = (highMs - lowMs) / 2;
  // A belief wider than the exchange learns more from its midpoint, by a plain Kalman step.
  if (filter.timeTime > halfMs * halfMs) {
    const noise = (halfMs * halfMs) / 3;
    const variance = filter.timeTime + noise;
    const pull = (lowMs + halfMs - filter.timeMs) / variance;
    filter.timeMs += filter.timeTime * pull;
    filter.rate += filter.timeRate * pull;
    filter.rateRate -= (filter.timeRate * filter.timeRate) / variance;
    filter.timeTime *= noise / variance;
    filter.timeRate *= noise / variance;
    filter.timeFloor = 0;
    filter.rateFloor = 0;
  }

  // A round trip under the floor disproves it. Two slow legs only hint that it has risen.
  const typicalMs = Math.min(filter.upWaitMs, filter.downWaitMs);
  const fallMs = clamp(filter.floorMs - halfMs, 0, halfMs);
  const quickLegMs = Math.min(highMs - filter.timeMs, filter.timeMs - lowMs);
  const riseMs = clamp(quickLegMs - filter.floorMs, 0, typicalMs);
  filter.floorFloor += fallMs * fallMs + riseMs * riseMs * FLOOR_RISE_GAIN;
  filter.floorMs = Math.min(filter.floorMs, halfMs);

  for (let side = 1; side > -2; side -= 2) {
    const withTime = side * filter.timeTime + filter.timeFloor;
    const withRate = side * filter.timeRate + filter.rateFloor;
    const withFloor = side * filter.timeFloor + filter.floorFloor;
    const blurMs = filter.softness * typicalMs;
    const spreadMs = Math.sqrt(Math.max(side * withTime + withFloor, 0) + blurMs * blurMs);
    const waitMs = side * ((side > 0 ? highMs : lowMs) - filter.timeMs) - filter.floorMs;
    const medianMs = side > 0 ? filter.upWaitMs : filter.downWaitMs;
    // The likelihood is `fit / tail`: a smooth step up at the floor, then a slow fall.
    const edge = -waitMs / spreadMs / 1.8;
    const rootOdds = edge + Math.sqrt(1 + edge * edge);
    const fit = 1 / (1 + rootOdds * rootOdds * rootOdds * rootOdds);
    const tail = 2.5 + (Math.max(waitMs, 0) + medianMs / 1.5) / spreadMs;
    // Its slope and curvature, in spreads, give the new mean and variance.
    const slope = 1 / tail - 1.5 * (1 - fit);
    const curvature = 3 * fit * (1 - fit);
    const pull = slope / spreadMs;
    const shrink = curvature / spreadMs / spreadMs;
    filter.timeMs += withTime * pull;
    filter.rate += withRate * pull;
    filter.floorMs += withFloor * pull;
    filter.timeTime -= withTime * withTime * shrink;
    filter.timeRate -= withTime * withRate * shrink;
    filter.timeFloor -= withTime * withFloor * shrink;
    filter.rateRate -= withRate * withRate * shrink;
    filter.rateFloor -= withRate * withFloor * shrink;
    filter.floorFloor -= withFloor * withFloor * shrink;
    // Tempered, since successive delays are not independent.
    filter.weight *= Math.sqrt(fit / Math.sqrt(tail * spreadMs) + 1 / 1e9);
    filter.softness = clamp(
      filter.softness * (1 + SOFTNESS_GAIN * (slope * slope - curvature)),
      SOFTNESS_MIN,
      SOFTNESS_MAX,
    );
    const movedMs =
      waitMs > medianMs || medianMs < WAIT_MS_MIN ? medianMs * MEDIAN_STEP : medianMs / MEDIAN_STEP;
    if (side > 0) filter.upWaitMs = movedMs;
    else filter.downWaitMs = movedMs;
  }
}
