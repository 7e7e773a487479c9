/** A board takes only an update whose counter is above the last that it took, or that `flash` gave it. */
import { join } from "node:path";
import { UPDATES_NAME } from "./names.js";
import { reserveNumber } from "./rising-number.js";

/** Seconds from here fit the 31 bits of a board's integer until 2093. */
const EPOCH_MS = Date.UTC(2025, 0, 1);
/** A date that is far ahead must not use those bits up. */
const DATED_MAX = 2 ** 30;

/**
 * Above all that this folder has given, and above `boardCounter`, which a board has signed. So it
 * rises though the folder is an old copy and the date is stale. The date is for `flash`, which asks
 * no board: from an old copy it would otherwise let the updates since be replayed.
 */
export function nextUpdateCounter(dataDir: string, boardCounter = 0, nowMs = Date.now()): number {
  const dated = Math.min(Math.floor((nowMs - EPOCH_MS) / 1000), DATED_MAX);
  return reserveNumber(join(dataDir, UPDATES_NAME), Math.max(boardCounter + 1, dated));
}
