/**
 * One Gaussian belief in gateway time, rate and delay floor.
 *
 * A leg's delay is a floor that both legs share, plus a wait that is never negative and has a long
 * tail. So a leg is one-sided evidence: a quick one says much and a slow one almost nothing, and a
 * clear uplink still counts while the downlink is jammed. Each leg moves the belief to match the
 * moments of that likelihood. Only + - * / and square roots are used, since NodeMCU has no
 * `exp` and runtimes round powers differently.
 *
 * Let z be a leg's apparent wait in spreads, where the spread is the standard deviation of the
 * belief about that wait. Averaged over the belief, the leg's likelihood L(z) is a sharp edge blurred
 * into the normal distribution function Φ(z), times the density of a wait. Matching moments then
 * needs only the first two derivatives of log L: the mean moves by the covariance times the first,
 * and the covariance shrinks by its square times the second. Here L is `fit / tail`.
 *
 * That fixes each term's form, and the comments give the exact figure where there is one. A constant
 * marked "tuned" follows from nothing: it is a choice, judged by the estimate's error on simulated
 * links and on the synthetic traces of docs/figures.md. No such choice can make a bound wrong.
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

/** A later time shortens the uplink's apparent wait, and lengthens the downlink's. */
const UPLINK = 1;
const DOWNLINK = -1;

/**
 * `fit` stands for Φ. It is the logistic function of 4 asinh(z / EDGE_WIDTH), which needs only a
 * square root. A width of 2.3 would be within 0.02 of Φ. This one, tuned, is steeper and within 0.07.
 */
export const EDGE_WIDTH = 1.8;

/**
 * The slope of log Φ is taken as EDGE_SLOPE × (1 − fit). The exact slope at the edge is √(2/π), which
 * would make this 1.6; it is tuned. Far below the edge the exact slope grows without limit. This one
 * levels off, so that one leg moves the belief by no more than 1.5 spreads.
 */
export const EDGE_SLOPE = 1.5;

/**
 * The curvature of log Φ is taken as −EDGE_CURVATURE × fit × (1 − fit). The exact one at the edge,
 * −2/π, would make this 2.55, and the derivative of the slope above 3.33; it is tuned between them.
 * It must be under 4, or a leg could take away more variance than there is.
 */
export const EDGE_CURVATURE = 3;

/**
 * A wait's density is taken as 1 / (wait + median / TAIL_KNEES_PER_MEDIAN): level up to a knee, and
 * then falling so slowly that a long wait pulls on nothing. The knee's place is tuned.
 */
const TAIL_KNEES_PER_MEDIAN = 1.5;

/** About √(2π). Blurred by a normal spread, no density is higher than 1 / (√(2π) × spread). */
export const TAIL_SPREADS_MIN = 2.5;

/** Keeps a filter that a leg has all but disproved from a weight of zero. */
const LIKELIHOOD_MIN = 1 / 1e9;

/** The variance of a value that is uniform over ±h is h² / 3. */
const UNIFORM_VARIANCE_DIVISOR = 3;

/** Tuned, as are the first guesses of a median wait and of the softness. */
const SOFTNESS_MIN = 1 / 20;
const SOFTNESS_MAX = 1 / 2;
const SOFTNESS_AT_START = 1 / 5;
const WAIT_MS_AT_START = 1;

/** Above any leg's delay, so that the first exchange sets the floor. */
const FLOOR_MS_AT_START = 1e6;

/** How fast the softness follows the gradient of the likelihood. Tuned. */
const SOFTNESS_GAIN = 1 / 20;

/** A running median moves by this factor toward each sample, and so rests with half above it. Tuned. */
const MEDIAN_STEP = 13 / 12;

/** The share of a wait's square that is taken as a sign that the floor has risen. Tuned. */
const FLOOR_RISE_GAIN = 1 / 1500;

/** Keeps a run of equal delays, which only a simulation has, from dividing by zero. */
const WAIT_MS_MIN = 1 / 500;

/** @build copied */
export function clamp(value: number, min: number, max: number): number {
  return Math.min(Math.max(value, min), max);
}

/** @build part rare */
export function startFilter(rate: number, rateSpread: number): Filter {
  return packed({
    timeMs: 0,
    rate,
    floorMs: FLOOR_MS_AT_START,
    timeTime: 0,
    timeRate: 0,
    timeFloor: 0,
    rateRate: rateSpread * rateSpread,
    rateFloor: 0,
    floorFloor: 0,
    upWaitMs: WAIT_MS_AT_START,
    downWaitMs: WAIT_MS_AT_START,
    softness: SOFTNESS_AT_START,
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

/** Takes in what both legs say together. Returns the quicker leg's median wait. */
function takeRoundTrip(filter: Filter, lowMs: number, highMs: number): number {
  const halfMs = (highMs - lowMs) / 2;
  // A belief wider than the exchange learns more from its midpoint, by a plain Kalman step.
  if (filter.timeTime > halfMs * halfMs) {
    const noise = (halfMs * halfMs) / UNIFORM_VARIANCE_DIVISOR;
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
  return typicalMs;
}

/**
 * Takes in an exchange that puts the time between `lowMs` and `highMs`.
 * @build unmoved: it is long and runs at each exchange, and Espruino rereads a nested function.
 */
export function observe(filter: Filter, lowMs: number, highMs: number): void {
  const typicalMs = takeRoundTrip(filter, lowMs, highMs);
  for (let side = UPLINK; side >= DOWNLINK; side += DOWNLINK - UPLINK) {
    const withTime = side * filter.timeTime + filter.timeFloor;
    const withRate = side * filter.timeRate + filter.rateFloor;
    const withFloor = side * filter.timeFloor + filter.floorFloor;
    const blurMs = filter.softness * typicalMs;
    const spreadMs = Math.sqrt(Math.max(side * withTime + withFloor, 0) + blurMs * blurMs);
    const waitMs = side * ((side === UPLINK ? highMs : lowMs) - filter.timeMs) - filter.floorMs;
    const medianMs = side === UPLINK ? filter.upWaitMs : filter.downWaitMs;
    // The likelihood is `fit / tail`: a smooth step up at the floor, then a slow fall.
    const edge = -waitMs / spreadMs / EDGE_WIDTH;
    const rootOdds = edge + Math.sqrt(1 + edge * edge);
    const fit = 1 / (1 + rootOdds * rootOdds * rootOdds * rootOdds);
    const tail =
      TAIL_SPREADS_MIN + (Math.max(waitMs, 0) + medianMs / TAIL_KNEES_PER_MEDIAN) / spreadMs;
    // The derivatives of −log L. The tail's own curvature is at most 1 / 2.5², and is left out.
    const slope = 1 / tail - EDGE_SLOPE * (1 - fit);
    const curvature = EDGE_CURVATURE * fit * (1 - fit);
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
    // The roots temper it, since successive delays are not independent. Their orders are tuned.
    filter.weight *= Math.sqrt(fit / Math.sqrt(tail * spreadMs) + LIKELIHOOD_MIN);
    // Blurring obeys the heat equation, so this is the slope of log L against the log of the spread.
    filter.softness = clamp(
      filter.softness * (1 + SOFTNESS_GAIN * (slope * slope - curvature)),
      SOFTNESS_MIN,
      SOFTNESS_MAX,
    );
    const movedMs =
      waitMs > medianMs || medianMs < WAIT_MS_MIN ? medianMs * MEDIAN_STEP : medianMs / MEDIAN_STEP;
    if (side === UPLINK) filter.upWaitMs = movedMs;
    else filter.downWaitMs = movedMs;
  }
}
