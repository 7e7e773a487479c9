import type { SeenClock } from "../../checks/common/check.js";
import type { NodeResult } from "../result.js";
import { Histogram } from "./histogram.js";

/** How well one node kept time, over all its boots. */
export class NodeFigures {
  requests = 0;
  readonly errorMs = new Histogram();
  readonly boundMs = new Histogram();
  private awakeSamples = 0;
  private syncedSamples = 0;
  private hasSynced = false;
  /** The boot's time, until its first sync. */
  private waitingSinceMs: number | undefined;
  private longestWaitMs = 0;

  constructor(readonly clock: SeenClock) {}

  sample(): void {
    const reading = this.clock.judge?.reading;
    this.awakeSamples++;
    if (!reading) return;
    const { status, nowMs, hasBounds, earliestMs, latestMs, eraTimeMs } = reading;
    const errorMs = Math.abs(nowMs - eraTimeMs);
    if (status === "synced") this.syncedSamples++;
    if (reading.hasNow && errorMs >= 0) this.errorMs.add(errorMs);
    if (hasBounds) this.boundMs.add((latestMs - earliestMs) / 2);
  }

  booted(trueMs: number): void {
    this.waitingSinceMs = trueMs;
  }

  synced(trueMs: number): void {
    this.hasSynced = true;
    this.stopped(trueMs);
  }

  /** A boot that ends unsynced has waited at least this long. */
  stopped(trueMs: number): void {
    if (this.waitingSinceMs === undefined) return;
    this.longestWaitMs = Math.max(this.longestWaitMs, trueMs - this.waitingSinceMs);
    this.waitingSinceMs = undefined;
  }

  syncWithinMs(): number | null {
    return this.hasSynced ? this.longestWaitMs : null;
  }

  syncedFraction(): number | null {
    return this.awakeSamples > 0 ? this.syncedSamples / this.awakeSamples : null;
  }

  summary(): Omit<
    NodeResult,
    "id" | "busyFraction" | "flashWrites" | "variablesPeak" | "heapPeakBytes" | "status"
  > {
    return {
      requests: this.requests,
      errorRmsMs: this.errorMs.rms(),
      errorP99Ms: this.errorMs.quantile(0.99),
      errorMaxMs: this.errorMs.max(),
      boundMedianMs: this.boundMs.quantile(0.5),
      boundMaxMs: this.boundMs.max(),
      syncedFraction: this.syncedFraction() ?? 0,
    };
  }
}
