/** Turns exchanges into a status, a bound and a steered `now()`: eras, faults and recovery. */
import type { Bounds, Rating, Status } from "./api.js";
import { admit, type Evidence, provenAt, ROUNDING_MS, startEvidence } from "./bound.js";
import { type Estimate, refine, startEstimate } from "./estimate.js";
import { type Emitter, emit } from "./events.js";
import type { Exchange } from "./exchange.js";
import { HORIZON_MS, RENEWAL_MS, STEP_THRESHOLD_MS } from "./limits.js";
import { type Steering, steer, steeredAt } from "./steering.js";

/** Evidence is gone two generations after it came. A third is left for waits between exchanges. */
const GENERATION_MS = RENEWAL_MS / 3;

/** After a fault, exchanges must agree for this long, or a bad oscillator would pass at once. */
const PROBATION_MS = 7000;

/** Emitted after every change to `now()` or the bound. Apps do not listen to it. */
export const STEERED = "~";

export interface Timekeeper extends Emitter {
  rating: Rating;
  resolutionMs: number;
  status: Status;
  /** The era of the evidence. 0 makes the next exchange start afresh. */
  era: number;
  /** Both take every exchange. The younger replaces the older, and so old evidence expires. */
  evidence: Evidence;
  youngerEvidence: Evidence;
  estimate: Estimate;
  steering?: Steering;
}

export function boundsAt(keeper: Timekeeper, rawMs: number): Bounds | undefined {
  const steering = keeper.steering;
  if (
    steering === undefined ||
    keeper.status === "fault" ||
    Math.abs(rawMs - keeper.evidence.rawMs) > HORIZON_MS
  ) {
    return undefined;
  }
  const proven = provenAt(keeper.evidence, rawMs);
  const nowMs = steeredAt(steering, rawMs);
  return {
    earliest: Math.min(proven.earliest, nowMs),
    latest: Math.max(proven.latest, nowMs),
    era: keeper.era,
  };
}

export function statusOf(keeper: Timekeeper): Status {
  const expired = keeper.port.rawMs() - keeper.evidence.rawMs > HORIZON_MS;
  return expired && keeper.status !== "fault" ? "unsynced" : keeper.status;
}

/** Drops all that was learned. `now()` runs on meanwhile. */
export function fault(keeper: Timekeeper): void {
  const rating = keeper.rating;
  const isNew = keeper.status !== "fault";
  keeper.status = "fault";
  keeper.era = 0;
  keeper.estimate = startEstimate(1, rating.tolerancePpm / 1e6, rating.stabilityPpm / 1e6);
  if (isNew) emit(keeper, "fault");
}

export function takeExchange(keeper: Timekeeper, era: number, exchange: Exchange): void {
  const rating = keeper.rating;
  const arrivedRawMs = exchange.arrivedRawMs;
  const wasSynced = statusOf(keeper) === "synced";
  const isFresh = era !== keeper.era || arrivedRawMs - keeper.evidence.rawMs > HORIZON_MS;
  if (isFresh || arrivedRawMs - keeper.youngerEvidence.bornRawMs > GENERATION_MS) {
    keeper.evidence = isFresh ? startEvidence(rating, arrivedRawMs) : keeper.youngerEvidence;
    keeper.youngerEvidence = startEvidence(rating, arrivedRawMs);
    keeper.era = era;
  }
  const evidence = keeper.evidence;
  // A raw reading can lag by one step, both at the exchange and when the bound is read.
  const slackMs = 2 * keeper.resolutionMs + ROUNDING_MS;
  admit(keeper.youngerEvidence, exchange, rating, slackMs);
  if (!admit(evidence, exchange, rating, slackMs)) {
    fault(keeper);
    return;
  }
  const estimate = keeper.estimate;
  refine(estimate, exchange);
  if (keeper.status === "fault" && arrivedRawMs - evidence.bornRawMs < PROBATION_MS) return;

  const rawMs = keeper.port.rawMs();
  const proven = provenAt(evidence, rawMs);
  const rate = clamp(estimate.rate, 1 / evidence.speedMax, 1 / evidence.speedMin);
  const guessMs = estimate.timeMs + (rawMs - arrivedRawMs) * rate;
  const targetMs = clamp(guessMs, proven.earliest, proven.latest);
  const nowMs = keeper.steering === undefined ? targetMs : steeredAt(keeper.steering, rawMs);
  const steps = Math.max(proven.earliest - nowMs, nowMs - proven.latest) > STEP_THRESHOLD_MS;
  keeper.steering = steer(rawMs, steps ? targetMs : nowMs, targetMs, rate);
  keeper.status = "synced";
  if (steps) emit(keeper, "step", targetMs - nowMs);
  if (!wasSynced) emit(keeper, "sync");
  emit(keeper, STEERED);
}

function clamp(value: number, min: number, max: number): number {
  return Math.min(Math.max(value, min), max);
}
