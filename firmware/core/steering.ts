/** `now()` as a function of raw time: a line, reached by one slew. The raw clock is left alone. */
import { ROUNDING_MS } from "./bound.js";

/** Under the promised 10%, to leave room for an oscillator whose own error is not known yet. */
const SLEW_FRACTION = 1 / 16;

/** An unstable oscillator needs more of that room: at a stability of 30%, the slew is under 1%. */
const SLEW_SLOWING = 300;

export interface Steering {
  stability: number;
  /** Where the slew ends and the line begins. There is no `kneeMs` before the first sync. */
  kneeRawMs: number;
  kneeMs?: number;
  /** Gateway milliseconds per raw millisecond. */
  lineRate: number;
  /** Added to the rate before the knee. */
  slew: number;
  /** When the slew began, counted from the knee. Stamps from before then are not slewed. */
  slewFromRawMs: number;
}

export function steeredAt(state: Steering, rawMs: number): number | undefined {
  if (state.kneeMs === undefined) return;
  const sinceKneeRawMs = rawMs - state.kneeRawMs;
  if (sinceKneeRawMs >= 0) return state.kneeMs + sinceKneeRawMs * state.lineRate;
  return (
    state.kneeMs +
    (sinceKneeRawMs * state.lineRate + Math.max(sinceKneeRawMs, state.slewFromRawMs) * state.slew)
  );
}

/**
 * The inverse of `steeredAt`, from the start of the slew on.
 * @build part alarms
 */
export function rawWhenSteered(state: Steering, timeMs: number): number | undefined {
  if (state.kneeMs === undefined) return;
  return (
    state.kneeRawMs +
    (timeMs - state.kneeMs) / (timeMs < state.kneeMs ? state.lineRate + state.slew : state.lineRate)
  );
}

/** Goes on from `fromMs` at `rawMs`, and joins the line that has `targetMs` there. */
export function steer(state: Steering, rawMs: number, fromMs: number, targetMs: number): void {
  // Starting a hair ahead keeps rounding from turning the handover into a backward step.
  const gapMs = fromMs + ROUNDING_MS - targetMs;
  state.slew =
    (gapMs > 0 ? -state.lineRate : state.lineRate) /
    (1 / SLEW_FRACTION + SLEW_SLOWING * state.stability);
  state.slewFromRawMs = gapMs / state.slew;
  state.kneeRawMs = rawMs - state.slewFromRawMs;
  state.kneeMs = targetMs - state.slewFromRawMs * state.lineRate;
}
