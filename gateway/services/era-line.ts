/**
 * One era's time: a line over the raw clock, bent toward the wall clock within a narrow band of rates.
 * Every rating leaves room for that band, so no bound depends on what the wall clock does.
 */

/** Either side of the rate that the era began with. */
export const STEERING_PPM_MAX = 5;
/** Steering closes a small distance at this pace, which is slow enough to smooth a daemon's noise. */
const STEERING_MS = 1_000_000;
/** Rates are whole multiples of this, so that rounding alone never moves one. */
const RATE_STEPS_PER_PPM = 100;

/** Steering is given this long to close a distance. */
const PATIENCE_MS = 3_600_000;
const DISTANCE_MS_MIN = 2;
const SETTLED_AGE_MS_MIN = 60_000;
/** A wall clock that is still running away is caught up with seldom, since it will not stay put. */
const RUNAWAY_DISTANCE_MS_MIN = 500;
const RUNAWAY_AGE_MS_MIN = 600_000;

function roundRate(ratePpm: number): number {
  return Math.round(ratePpm * RATE_STEPS_PER_PPM) / RATE_STEPS_PER_PPM;
}

export class EraLine {
  /** How much faster than the raw clock it runs now. */
  ratePpm: number;
  readonly #firstRatePpm: number;
  readonly #startRawMs: number;
  /** Apart from the gain, whose small steps a number the size of a date would round away. */
  readonly #originMs: number;
  #bentRawMs: number;
  #gainMs = 0;

  constructor(rawMs: number, timeMs: number, hostRatePpm: number) {
    this.ratePpm = this.#firstRatePpm = roundRate(hostRatePpm);
    this.#startRawMs = this.#bentRawMs = rawMs;
    this.#originMs = timeMs - rawMs;
  }

  /** On the raw clock, since the era began. */
  gainMs(rawMs: number): number {
    return this.#gainMs + ((rawMs - this.#bentRawMs) * this.ratePpm) / 1e6;
  }

  timeMs(rawMs: number): number {
    return rawMs + this.gainMs(rawMs) + this.#originMs;
  }

  /** `behindMs` is the wall clock minus this line. */
  steer(rawMs: number, behindMs: number, hostRatePpm: number): void {
    const wantedPpm = hostRatePpm + (behindMs / STEERING_MS) * 1e6 - this.#firstRatePpm;
    const bendPpm = Math.min(Math.max(wantedPpm, -STEERING_PPM_MAX), STEERING_PPM_MAX);
    this.#gainMs = this.gainMs(rawMs);
    this.#bentRawMs = rawMs;
    this.ratePpm = this.#firstRatePpm + roundRate(bendPpm);
  }

  /** Whether the distance is worth a new era. `isSettled` says that no slew is under way. */
  isOutrun(rawMs: number, behindMs: number, hostRatePpm: number, isSettled: boolean): boolean {
    const ageMs = rawMs - this.#startRawMs;
    const distanceMs = Math.abs(behindMs);
    if (!isSettled) return distanceMs >= RUNAWAY_DISTANCE_MS_MIN && ageMs >= RUNAWAY_AGE_MS_MIN;
    const roomPpm = STEERING_PPM_MAX - Math.sign(behindMs) * (hostRatePpm - this.#firstRatePpm);
    const reachMs = Math.max((roomPpm * PATIENCE_MS) / 1e6, DISTANCE_MS_MIN);
    // The younger the era, the further it must be, so that a restless daemon ends few of them.
    const patienceLeft = Math.max(PATIENCE_MS / ageMs, 1);
    return ageMs >= SETTLED_AGE_MS_MIN && distanceMs > reachMs * patienceLeft;
  }
}
