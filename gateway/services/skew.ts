import type { Reading } from "./messages.js";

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

export interface Claim {
  id: string;
  reading: Reading;
  heardMs: number;
}

/** A board is at most `now - earliest` ahead of the true time, and `latest - now` behind it. */
export function worstSkew(claims: Claim[], nowMs: number): Skew | null {
  if (claims.length < 2) return null;
  const aheadUs = ({ reading }: Claim): number => reading.nowUs - reading.earliestUs;
  const behindUs = ({ reading }: Claim): number => reading.latestUs - reading.nowUs;
  const furthest = (distanceUs: typeof aheadUs, other?: Claim): Claim =>
    claims.reduce((best, each) =>
      best === other || (each !== other && distanceUs(each) > distanceUs(best)) ? each : best,
    );
  // One board may be the worst in both directions, and it has no skew against itself.
  const leader = furthest(aheadUs);
  const laggard = furthest(behindUs);
  const [worst] = [
    [leader, furthest(behindUs, leader)],
    [furthest(aheadUs, laggard), laggard],
  ]
    .map(([ahead, behind]) => ({
      boundMs: (aheadUs(ahead) + behindUs(behind)) / 1000,
      ids: [ahead.id, behind.id] as Skew["ids"],
    }))
    .sort((one, other) => other.boundMs - one.boundMs);
  const oldestMs = claims.reduce((least, { heardMs }) => Math.min(least, heardMs), nowMs);
  return { ...worst, boardCount: claims.length, ageMsMax: nowMs - oldestMs };
}
