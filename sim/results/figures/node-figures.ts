import type { SeenClock } from "../../checks/common/check.js";
import type { NodeResult } from "../result.js";
import { Histogram } from "./histogram.js";
import { LongestSpell } from "./longest-spell.js";

/** How well one node kept time, over all its boots. */
export class NodeFigures {
  requests = 0;
  readonly errorMs = new Histogram();
  readonly boundMs = new Histogram();
  readonly unsynced = new LongestSpell();
  /** The boot that waited longest for its first sync. */
  longestWait = { fromMs: 0, forMs: 0 };
  private readonly errorSpells: { limitMs: number; spell: LongestSpell }[];
  private awakeSamples = 0;
  private syncedSamples = 0;
  private hasSynced = false;
  /** The boot's time, until its first sync. */
  private waitingSinceMs: number | undefined;

  /** `errorLimitsMs` are those that `errorSpellOver` will be asked about. */
  constructor(
    readonly clock: SeenClock,
    errorLimitsMs: number[],
  ) {
    this.errorSpells = errorLimitsMs.map((limitMs) => ({ limitMs, spell: new LongestSpell() }));
  }

  sample(atMs: number): void {
    const reading = this.clock.judge?.reading;
    this.awakeSamples++;
    this.unsynced.add(reading?.status !== "synced", atMs);
    if (!reading) return;
    const { status, nowMs, hasBounds, earliestMs, latestMs, eraTimeMs } = reading;
    const errorMs = Math.abs(nowMs - eraTimeMs);
    if (status === "synced") this.syncedSamples++;
    if (reading.hasNow && errorMs >= 0) {
      this.errorMs.add(errorMs, atMs);
      for (const { limitMs, spell } of this.errorSpells) spell.add(errorMs > limitMs, atMs);
    }
    if (hasBounds) this.boundMs.add((latestMs - earliestMs) / 2, atMs);
  }

  /** When its longest spell beyond a limit began. A percentile is not about the one worst second. */
  errorSpellOver(limitMs: number): number {
    const { spell } = this.errorSpells.find((each) => each.limitMs === limitMs) ?? {};
    // Percentiles are rounded up, so no sample need be over the limit.
    return spell?.fromMs || this.errorMs.largestAtMs;
  }

  booted(trueMs: number): void {
    this.waitingSinceMs = trueMs;
  }

  get awaitsSync(): boolean {
    return this.waitingSinceMs !== undefined;
  }

  synced(trueMs: number): void {
    this.hasSynced = true;
    this.stopped(trueMs);
  }

  /** A boot that ends unsynced has waited at least this long. */
  stopped(trueMs: number): void {
    if (this.waitingSinceMs === undefined) return;
    const forMs = trueMs - this.waitingSinceMs;
    if (forMs > this.longestWait.forMs) this.longestWait = { fromMs: this.waitingSinceMs, forMs };
    this.waitingSinceMs = undefined;
  }

  syncWithinMs(): number | null {
    return this.hasSynced ? this.longestWait.forMs : null;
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
