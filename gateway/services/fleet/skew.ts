import type { Reading } from "../messages.js";

/**
 * The most that two boards' errors can differ, each taken at its board's last request. The wire
 * carries no rating, so drift since then is not included: word it "at their last requests".
 */
export interface Skew {
  boundMs: number;
  /** The board that may be furthest ahead, then the one that may be furthest behind. */
  ids: [string, string];
  /** The boards that it covers: those online with bounds in the gateway's era. */
  boardCount: number;
  /** The age of the oldest of those requests. */
  ageMsMax: number;
}

/** What a board's last bounds say: it was at most `now - earliest` ahead, and `latest - now` behind. */
export interface Leeway {
  id: string;
  era: number;
  aheadUs: number;
  behindUs: number;
  heardMs: number;
}

export function leewayOf(id: string, reading: Reading, heardMs: number): Leeway {
  const { era, nowUs, earliestUs, latestUs } = reading;
  return { id, era, aheadUs: nowUs - earliestUs, behindUs: latestUs - nowUs, heardMs };
}

/** One pass that pairs each board with the furthest before it, and so never with itself. */
export function worstSkew(leeways: Iterable<Leeway>, era: number, nowMs: number): Skew | null {
  let leader: Leeway | undefined;
  let laggard: Leeway | undefined;
  let ids: Skew["ids"] | undefined;
  let boundUs = -1;
  let boardCount = 0;
  let oldestMs = nowMs;
  for (const leeway of leeways) {
    if (leeway.era !== era) continue;
    if (leader !== undefined && leader.aheadUs + leeway.behindUs > boundUs) {
      boundUs = leader.aheadUs + leeway.behindUs;
      ids = [leader.id, leeway.id];
    }
    if (laggard !== undefined && leeway.aheadUs + laggard.behindUs > boundUs) {
      boundUs = leeway.aheadUs + laggard.behindUs;
      ids = [leeway.id, laggard.id];
    }
    if (leader === undefined || leeway.aheadUs > leader.aheadUs) leader = leeway;
    if (laggard === undefined || leeway.behindUs > laggard.behindUs) laggard = leeway;
    boardCount += 1;
    oldestMs = Math.min(oldestMs, leeway.heardMs);
  }
  if (ids === undefined) return null;
  return { boundMs: boundUs / 1000, ids, boardCount, ageMsMax: nowMs - oldestMs };
}
