/** The learned rate in flash: `1,<drift in ppb>`. It seeds the estimate, and never the bound. */
import type { Port } from "./port.js";
import type { Timekeeper } from "./timekeeper.js";

const RATE_FILE = "driftlock.rate";
const RATE_FORMAT = 1;

/** A rate measured over less than this is not worth keeping. */
export const LEARNING_MS = 300_000;

/** The oscillator's estimated rate error; positive is fast. */
export function driftPpb(keeper: Timekeeper): number {
  return Math.floor(1e9 / keeper.estimate.rate - 1e9);
}

export function loadDriftPpb(port: Port): number | undefined {
  const fields = port.decode(port.load(RATE_FILE) ?? "");
  return fields[0] === RATE_FORMAT ? fields[1] : undefined;
}

/** Writes only a rate that is well learned and has moved by a tenth of the stability. */
export function saveRate(keeper: Timekeeper): void {
  const port = keeper.port;
  const evidence = keeper.evidence;
  const movedPpb = Math.abs(driftPpb(keeper) - (loadDriftPpb(port) ?? Infinity));
  if (
    keeper.status !== "fault" &&
    evidence.rawMs - evidence.bornRawMs > LEARNING_MS &&
    !(movedPpb < keeper.rating.stabilityPpm * 100)
  ) {
    port.save(RATE_FILE, port.encode([RATE_FORMAT, driftPpb(keeper)]));
  }
}
