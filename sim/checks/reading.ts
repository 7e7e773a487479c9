import type { Bounds, Status } from "../../firmware/core/api.js";

/** What a board's clock says at one instant, beside the truth. It is reused from check to check. */
export class Reading {
  /** Since the start of the run. */
  trueMs = NaN;
  rawMs = NaN;
  status: Status = "unsynced";
  nowMs: number | undefined = undefined;
  bounds: Bounds | undefined = undefined;
  /** The true time of the era that the board last named. NaN if that era never was. */
  eraTimeMs = NaN;
}

export function formatMs(durationMs: number): string {
  return `${Number(durationMs.toFixed(4))} ms`;
}
