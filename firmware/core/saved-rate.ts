/** The learned rate in flash: `1,<drift in ppb>`. It seeds the estimate, and never the bound. */
import { startEstimate } from "./estimate.js";
import type { Timekeeper } from "./timekeeper.js";

const RATE_FILE = "driftlock.rate";
const RATE_FORMAT = 1;
const SAVED_FORMAT = 0;
const SAVED_DRIFT_PPB = 1;

const PPB = 1e9;

/** A rate is saved again once it has moved by a tenth of the stability. */
const SAVE_STEP_PPB_PER_STABILITY = PPB / 10;

/** The true rate is within the stability of a saved one, which is taken as two deviations. */
const SPREADS_PER_STABILITY = 2;

/** A rate measured over less than this is not worth keeping. */
const LEARNING_MS = 300_000;

export interface RateKeeper extends Timekeeper {
  /** The drift in flash, or one beyond any tolerance. */
  savedPpb: number;
}

export const NO_DRIFT_PPB = 1e9;

/**
 * The oscillator's estimated rate error; positive is fast.
 * @build copied
 */
export function driftPpb(state: RateKeeper): number {
  return Math.floor(PPB / state.guessRate - PPB);
}

export function seedEstimate(state: RateKeeper): void {
  const fields = state.port.decode(state.port.load(RATE_FILE) ?? "");
  const isUsable =
    fields[SAVED_FORMAT] === RATE_FORMAT &&
    Math.abs(fields[SAVED_DRIFT_PPB]) < state.tolerance * PPB;
  if (isUsable) {
    state.savedPpb = fields[SAVED_DRIFT_PPB];
    state.guessRate = PPB / (PPB + state.savedPpb);
  }
  startEstimate(state, isUsable ? state.stability / SPREADS_PER_STABILITY : state.tolerance);
}

/**
 * Writes only a rate that is well learned and has moved.
 * @build part saving
 * @build cold
 */
export function saveRate(state: RateKeeper): void {
  const ppb = driftPpb(state);
  if (
    state.status !== "fault" &&
    state.evidence.atRawMs - state.evidence.bornRawMs > LEARNING_MS &&
    Math.abs(ppb - state.savedPpb) > state.stability * SAVE_STEP_PPB_PER_STABILITY
  ) {
    state.savedPpb = ppb;
    try {
      state.port.save(RATE_FILE, state.port.encode([RATE_FORMAT, ppb]));
    } catch {
      // The clock works without it, and a full store must not keep a board from sleeping.
    }
  }
}
