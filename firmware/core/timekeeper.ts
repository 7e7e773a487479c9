/** Turns exchanges into a status, a bound and a steered `now()`: eras, faults and recovery. */
import type { Bounds, Status } from "./api.js";
import { admit, type Evidence, provenAt, rawWhenProven, startEvidence } from "./bound.js";
import { type Estimate, refine, startEstimate, STILL_FILTER } from "./estimate.js";
import { type Emitter, emit } from "./events.js";
import type { Exchange } from "./exchange.js";
import { clamp } from "./filter.js";
import { HORIZON_MS, RENEWAL_MS, STEP_THRESHOLD_MS } from "./limits.js";
import { rawWhenSteered, type Steering, steer, steeredAt } from "./steering.js";
import { NO_ERA } from "./wire.js";

/** Evidence is gone two generations after it came. The rest is for waits between exchanges. */
const GENERATION_MS = RENEWAL_MS / 2 - 300_000;

/** After a fault, exchanges must agree for this long, or a bad oscillator would pass at once. */
export const PROBATION_MS = 7000;

/** `now()` takes up a rate once it is known to 0.3%. */
const SURE_RATE_VARIANCE = 1 / 1e5;

/** Emitted after every change to `now()` or the bound. Apps do not listen to it. */
export const STEERED = "";

export interface Timekeeper extends Emitter, Estimate, Steering {
  status: Status;
  /** The era of the evidence, or `NO_ERA` when there is none. */
  era: number;
  /** Both take every exchange. The younger replaces the older, and so old evidence expires. */
  evidence: Evidence;
  youngerEvidence: Evidence;
  /** The raw clock was last disturbed here, so nothing is proven of earlier stamps. */
  soundFromRawMs: number;
  /** The sum of the steps of `now()`. */
  steppedMs: number;
}

export function statusAt(state: Timekeeper, rawMs: number): Status {
  return state.status !== "fault" && rawMs - state.evidence.atRawMs > HORIZON_MS
    ? "unsynced"
    : state.status;
}

export function boundsAt(state: Timekeeper, rawMs: number): Bounds | undefined {
  const status = statusAt(state, rawMs);
  if (status === "unsynced" || status === "fault" || rawMs < state.soundFromRawMs) return;
  const proven = provenAt(state, state.evidence, rawMs);
  const nowMs = steeredAt(state, rawMs) as number;
  return {
    earliest: Math.min(proven.fromMs, nowMs),
    latest: Math.max(proven.untilMs, nowMs),
    era: state.era,
  };
}

/** The raw time from which `bounds().earliest` is past `timeMs`, if there will be bounds then. */
export function rawWhenPast(state: Timekeeper, timeMs: number): number | undefined {
  const provenRawMs = rawWhenProven(state.evidence, timeMs);
  const steeredRawMs = rawWhenSteered(state, timeMs) ?? Infinity;
  const rawMs = Math.max(provenRawMs, steeredRawMs, state.port.rawMs());
  return boundsAt(state, rawMs) && rawMs;
}

/**
 * Drops all that was learned. `now()` runs on meanwhile.
 * @build part rare
 * @build cold
 */
export function fault(state: Timekeeper): void {
  state.era = NO_ERA;
  state.soundFromRawMs = state.port.rawMs();
  state.guessRate = 1;
  startEstimate(state, state.tolerance);
  if (state.status !== "fault") {
    state.status = "fault";
    emit(state, STEERED);
    emit(state, "fault");
  }
}

/**
 * `rawMs` is the present: the app may have read the clock since the reply arrived.
 * @build part timekeeper
 */
export function takeExchange(state: Timekeeper, exchange: Exchange, rawMs: number): void {
  const atRawMs = exchange.arrivedRawMs;
  const oldStatus = statusAt(state, atRawMs);
  const isFresh = exchange.repliedEra !== state.era || oldStatus === "unsynced";
  if (isFresh || atRawMs - state.youngerEvidence.bornRawMs > GENERATION_MS) {
    state.evidence = isFresh ? startEvidence(state, atRawMs) : state.youngerEvidence;
    state.youngerEvidence = startEvidence(state, atRawMs);
    state.era = exchange.repliedEra;
  }
  const evidence = state.evidence;
  admit(state, state.youngerEvidence, exchange);
  if (!admit(state, evidence, exchange)) return fault(state);
  refine(state, exchange, evidence, isFresh);
  if (oldStatus === "fault" && atRawMs - evidence.bornRawMs < PROBATION_MS) return;

  const proven = provenAt(state, evidence, rawMs);
  const guessMs = state.guessMs + (rawMs - atRawMs) * state.guessRate;
  const targetMs = clamp(guessMs, proven.fromMs, proven.untilMs);
  const nowMs = steeredAt(state, rawMs) ?? targetMs;
  const steps = Math.max(proven.fromMs - nowMs, nowMs - proven.untilMs) > STEP_THRESHOLD_MS;
  // On an RC oscillator an early rate can be so wrong that, with the slew, it would pass 10%.
  if (state.filters[STILL_FILTER].rateRate < SURE_RATE_VARIANCE) state.lineRate = state.guessRate;
  steer(state, rawMs, steps ? targetMs : nowMs, targetMs);
  state.status = "synced";
  if (steps) {
    state.steppedMs += targetMs - nowMs;
    emit(state, "step", targetMs - nowMs);
  }
  if (oldStatus !== "synced") emit(state, "sync");
  emit(state, STEERED);
}
