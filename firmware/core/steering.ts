/**
 * `now()` as a function of raw time: a line, reached by one slew. The raw clock is never touched.
 */
import { ROUNDING_MS } from "./bound.js";

/** Under the promised 10%, to leave room for an oscillator whose own error is not known yet. */
export const SLEW_FRACTION = 0.08;

export interface Steering {
  /** Where the slew ends and the line begins. */
  kneeRawMs: number;
  kneeMs: number;
  /** Gateway milliseconds per raw millisecond. */
  rate: number;
  /** Added to the rate before the knee. */
  slew: number;
  /** When the slew began, counted from the knee. Stamps from before then are not slewed. */
  slewFromRawMs: number;
}

export function steeredAt(steering: Steering, rawMs: number): number {
  const pastKneeRawMs = rawMs - steering.kneeRawMs;
  return (
    steering.kneeMs +
    (pastKneeRawMs * steering.rate +
      (pastKneeRawMs < 0 ? Math.max(pastKneeRawMs, steering.slewFromRawMs) * steering.slew : 0))
  );
}

/** Reads `fromMs` at `rawMs`, then joins the line that has the given rate and `targetMs` there. */
export function steer(rawMs: number, fromMs: number, targetMs: number, rate: number): Steering {
  // Starting a hair ahead keeps rounding from turning the handover into a backward step.
  const gapMs = targetMs - fromMs - ROUNDING_MS;
  const slew = (gapMs < 0 ? -SLEW_FRACTION : SLEW_FRACTION) * rate;
  const slewRawMs = gapMs / slew;
  return {
    kneeRawMs: rawMs + slewRawMs,
    kneeMs: targetMs + slewRawMs * rate,
    rate,
    slew,
    slewFromRawMs: -slewRawMs,
  };
}
