/** The learned rate in flash: `1,<drift in ppb>`. It seeds the estimate, and never the bound. */
import { startEstimate } from "./estimate.js";
import type { Timekeeper } from "./timekeeper.js";

const RATE_FILE = "driftlock.rate";
const RATE_FORMAT = 1;

/** A rate measured over less than this is not worth keeping. */
const LEARNING_MS = 300_000;

export interface RateKeeper extends Timekeeper {
  /** The drift in flash, or one beyond any tolerance. */
  savedPpb: number;
}

export const NO_DRIFT_PPB = 1e9;

/** The oscillator's estimated rate error; positive is fast. */
export function driftPpb(state: RateKeeper): number {
  return Math.floor(1e9 / state.guessRate - 1e9);
}

export function seedEstimate(state: RateKeeper): void {
  const fields = state.port.decode(state.port.load(RATE_FILE) ?? "");
  const isUsable = fields[0] === RATE_FORMAT && Math.abs(fields[1]) < state.tolerance * 1e9;
  if (isUsable) {
    state.savedPpb = fields[1];
    state.guessRate = 1e9 / (1e9 + state.savedPpb);
  }
  startEstimate(state, isUsable ? state.stability / 2 : state.tolerance);
}

/** Writes only a rate that is well learned and has moved by a tenth of the stability. */
export function saveRate(state: RateKeeper): void {
  const ppb = driftPpb(state);
  if (
    state.status !== "fault" &&
    state.evidence.atRawMs - state.evidence.bornRawMs > LEARNING_MS &&
    Math.abs(ppb - state.savedPpb) > state.stability * 1e8
  ) {
    state.savedPpb = ppb;
    try {
      state.port.save(RATE_FILE, state.port.encode([RATE_FORMAT, ppb]));
    } catch {
      // The clock works without it, and a full store must not keep a board from sleeping.
    }
  }
}
