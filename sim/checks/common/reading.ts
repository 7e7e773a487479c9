import type { Clock, Status } from "../../../firmware/core/api.js";

/** What a board's clock says at one instant, beside the truth. It is reused from check to check. */
export class Reading {
  /** Since the start of the run. */
  trueMs = NaN;
  rawMs = NaN;
  /** The board's time inside calls of `setTime` so far, in which `now()` may stand still. */
  untimedMs = 0;
  status: Status = "unsynced";
  /** Flags stand in for `undefined`, so that V8 updates the numbers in place. */
  hasNow = false;
  nowMs = NaN;
  hasBounds = false;
  earliestMs = NaN;
  latestMs = NaN;
  /** The one that the board last named. */
  era = 0;
  /** The true time of that era. NaN if that era never was. */
  eraTimeMs = NaN;
}

export type ClockReaders = Pick<Clock, "status" | "now" | "bounds">;

/** It is copied into the board's realm, so it uses nothing but its parameters. */
export function readClock(clock: ClockReaders, reading: Reading): void {
  reading.status = clock.status();
  const nowMs = clock.now();
  const bounds = clock.bounds();
  reading.hasNow = nowMs !== undefined;
  if (nowMs !== undefined) reading.nowMs = nowMs;
  reading.hasBounds = bounds !== undefined;
  if (bounds === undefined) return;
  reading.earliestMs = bounds.earliest;
  reading.latestMs = bounds.latest;
  reading.era = bounds.era;
}

export function formatMs(durationMs: number): string {
  return `${Number(durationMs.toFixed(4))} ms`;
}
