import type { SyncSample } from "./node-row.js";

/** 100 time units, which nearly every access point uses. A longer DTIM period is a multiple. */
const BEACON_MS = 102.4;
/** Two arrivals this close in phase share a beacon. Chance alone gives one pair in six. */
const BEACON_SLACK_MS = 8;
/** A reply was held if its way down took this much longer than the request's way up. */
const HELD_MS_MIN = 10;
/** A round trip is slow if it exceeds the link's best by this, and is twice that best. */
const SLOW_MS_MIN = 25;
/** The best round trip is forgotten after one or two of these, since routes change. */
const GENERATION_SAMPLES = 256;

/** A verdict begins at the first count and lasts down to the second, so that it does not flicker. */
const ON_BEACON_OF_32 = { begin: 14, last: 8 };
const SLOW_OF_16 = { begin: 8, last: 4 };

/**
 * Tells power save from congestion. Both slow the replies, but only power save makes them arrive
 * in step with a beacon. Each record is a bit per sample, the newest lowest.
 */
export class LinkWatch {
  verdict: "power-save" | "congested" | undefined;
  #slowBits = 0;
  #heldBits = 0;
  #onBeaconBits = 0;
  #heldArrivalMs = NaN;
  #bestMs = Infinity;
  #youngerBestMs = Infinity;
  #sampleCount = 0;

  add({ atMs, errorMs, rttMs }: SyncSample): void {
    if (++this.#sampleCount % GENERATION_SAMPLES === 0) {
      this.#bestMs = this.#youngerBestMs;
      this.#youngerBestMs = Infinity;
    }
    this.#bestMs = Math.min(this.#bestMs, rttMs);
    this.#youngerBestMs = Math.min(this.#youngerBestMs, rttMs);

    // On a clock that is right, the measured error is half of the way down minus the way up.
    const isHeld = 2 * errorMs > HELD_MS_MIN;
    const arrivalMs = atMs + rttMs / 2 + errorMs;
    const beacons = (arrivalMs - this.#heldArrivalMs) / BEACON_MS;
    const isInStep = Math.abs(beacons - Math.round(beacons)) * BEACON_MS < BEACON_SLACK_MS;
    const isSlow = rttMs - this.#bestMs > Math.max(SLOW_MS_MIN, this.#bestMs);
    if (isHeld) this.#heldArrivalMs = arrivalMs;
    this.#heldBits = (this.#heldBits << 1) | Number(isHeld);
    this.#onBeaconBits = (this.#onBeaconBits << 1) | Number(isHeld && isInStep);
    this.#slowBits = (this.#slowBits << 1) | Number(isSlow);
    this.verdict = this.#judge();
  }

  #judge(): LinkWatch["verdict"] {
    const beaconsNeeded = ON_BEACON_OF_32[this.verdict === "power-save" ? "last" : "begin"];
    const onBeaconCount = countBits(this.#onBeaconBits);
    if (onBeaconCount >= beaconsNeeded && 2 * onBeaconCount > countBits(this.#heldBits)) {
      return "power-save";
    }
    // Waits for a beacon are left out, or power save would be called congestion while it is new.
    const isBeaconLikely = 3 * onBeaconCount > countBits(this.#heldBits);
    const slowBits = isBeaconLikely ? this.#slowBits & ~this.#heldBits : this.#slowBits;
    const slowNeeded = SLOW_OF_16[this.verdict === "congested" ? "last" : "begin"];
    return countBits(slowBits & 0xffff) >= slowNeeded ? "congested" : undefined;
  }
}

function countBits(bits: number): number {
  let count = 0;
  for (let rest = bits; rest !== 0; rest &= rest - 1) count++;
  return count;
}
