/** When one boot's bounds are excused, because its oscillator has truly left its rating. */
import type { Rating } from "../../../firmware/core/api.js";
import { RENEWAL_MS } from "../../../firmware/core/limits.js";

/** A longer gap between replies than two intervals and this does not count as exchanging. */
const GAP_ALLOWANCE_MS = 30_000;

export class Waiver {
  applies = false;
  /** Whether the last rate seen was itself outside the rating. */
  isInExcursion = false;
  /** The last true time at which it applied. */
  appliedUntilMs = -Infinity;
  /** The rates since the boot or the last excursion. */
  private ratePpmMin = Infinity;
  private ratePpmMax = -Infinity;
  private hasFaultedSince = false;
  private exchangingMs = 0;
  private lastReplyMs = -Infinity;

  constructor(
    private readonly rating: Rating,
    private readonly intervalMs: number,
  ) {}

  /**
   * A rate beyond the tolerance is an excursion for as long as it lasts. A move beyond the
   * stability is one for an instant: the new rate is then the one to be stable against.
   */
  seeRate(trueMs: number, ratePpm: number): void {
    this.ratePpmMin = Math.min(this.ratePpmMin, ratePpm);
    this.ratePpmMax = Math.max(this.ratePpmMax, ratePpm);
    const isOutside = Math.abs(ratePpm) > this.rating.tolerancePpm;
    this.isInExcursion = isOutside || this.ratePpmMax - this.ratePpmMin > this.rating.stabilityPpm;
    if (this.isInExcursion) {
      this.applies = true;
      this.ratePpmMin = isOutside ? Infinity : ratePpm;
      this.ratePpmMax = isOutside ? -Infinity : ratePpm;
      this.hasFaultedSince = false;
      this.exchangingMs = 0;
      this.lastReplyMs = -Infinity;
    }
    if (this.applies) this.appliedUntilMs = trueMs;
  }

  faulted(): void {
    this.hasFaultedSince = !this.isInExcursion;
  }

  recovered(): void {
    if (this.hasFaultedSince) this.applies = false;
  }

  replyDelivered(trueMs: number): void {
    // Judged one reply late, since the board has yet to take this one.
    if (this.exchangingMs >= RENEWAL_MS) this.applies = false;
    const gapMs = trueMs - this.lastReplyMs;
    if (gapMs <= 2 * this.intervalMs + GAP_ALLOWANCE_MS) this.exchangingMs += gapMs;
    this.lastReplyMs = trueMs;
  }
}
