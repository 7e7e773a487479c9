import type { Reading } from "../common/reading.js";

const SYNC_MS_MAX = 60_000;

/** A board is never out of sync for longer than this while no fault touches it or the gateway. */
export class ProgressCheck {
  constructor(private waitingSinceMs: number) {}

  check({ status, trueMs }: Reading, isExcused: boolean): string | undefined {
    if (isExcused || status === "synced") this.waitingSinceMs = trueMs;
    if (trueMs - this.waitingSinceMs <= SYNC_MS_MAX) return undefined;
    return `the status is still ${status} after ${SYNC_MS_MAX / 1000} s without a fault`;
  }
}
