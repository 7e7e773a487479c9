import type { NodeRow } from "./node-row.js";

/** The most that two boards' clocks can differ: the two largest error bounds together. */
export interface Skew {
  boundMs: number;
  /** Those two boards, the worse first. */
  ids: [string, string];
  /** The boards that it covers: those with an error bound. */
  boardCount: number;
  /** The age of the oldest of their requests. */
  ageMsMax: number;
  /** False if it leaves out the drift of a board whose figure is only for its last request. */
  holdsNow: boolean;
}

export function worstSkew(rows: NodeRow[], nowMs: number): Skew | null {
  let worst = { id: "", errorBoundMs: -1 };
  let next = worst;
  let boardCount = 0;
  let oldestMs = nowMs;
  let holdsNow = true;
  for (const { id, errorBoundMs, errorBoundUntilMs, lastHeardMs } of rows) {
    if (errorBoundMs === null) continue;
    if (errorBoundMs > worst.errorBoundMs) [worst, next] = [{ id, errorBoundMs }, worst];
    else if (errorBoundMs > next.errorBoundMs) next = { id, errorBoundMs };
    boardCount += 1;
    oldestMs = Math.min(oldestMs, lastHeardMs);
    holdsNow &&= errorBoundUntilMs !== null;
  }
  if (boardCount < 2) return null;
  const boundMs = Math.round(1000 * (worst.errorBoundMs + next.errorBoundMs)) / 1000;
  return { boundMs, ids: [worst.id, next.id], boardCount, ageMsMax: nowMs - oldestMs, holdsNow };
}
