import { SLEW_FRACTION_MAX, STEP_THRESHOLD_MS } from "../../../firmware/core/limits.js";
import { formatMs, type Reading } from "../common/reading.js";

/** A double near today's time has steps of 0.00024 ms, and each correction rounds a few times. */
export const ROUNDING_MS = 0.003;

export class MonotonicCheck {
  private hadNow = false;
  private lastNowMs = 0;
  private lastTrueMs = 0;
  private lastRawMs = 0;
  private lastUntimedMs = 0;
  /** What `step` events have announced since the last reading. */
  private steppedMs: number | undefined;

  constructor(
    private readonly resolutionMs: number,
    private readonly tolerancePpm: number,
  ) {}

  stepAnnounced(byMs: number): void {
    this.steppedMs = (this.steppedMs ?? 0) + byMs;
  }

  check(reading: Reading, isWaived: boolean): string | undefined {
    const breach = this.compare(reading, isWaived);
    this.hadNow = reading.hasNow;
    this.lastNowMs = reading.nowMs;
    this.lastTrueMs = reading.trueMs;
    this.lastRawMs = reading.rawMs;
    this.lastUntimedMs = reading.untimedMs;
    this.steppedMs = undefined;
    return breach;
  }

  private compare(reading: Reading, isWaived: boolean): string | undefined {
    const { lastNowMs, steppedMs } = this;
    if (!this.hadNow) return undefined;
    if (!reading.hasNow) return "now() stopped answering";
    const unsteppedMs = reading.nowMs - (steppedMs ?? 0);
    const movedMs = unsteppedMs - lastNowMs;
    if (steppedMs === undefined && movedMs < 0) return `now() went back by ${formatMs(-movedMs)}`;

    // The truth is inside the proven interval, so whatever is 1 s outside that is 1 s wrong.
    const wrongMs = Math.abs(unsteppedMs - reading.eraTimeMs);
    if (steppedMs !== undefined && !isWaived && wrongMs < STEP_THRESHOLD_MS - ROUNDING_MS) {
      return `now() stepped when it was only ${formatMs(wrongMs)} wrong`;
    }

    // The oscillator's own error may be corrected or not. After an excursion the correction
    // may be one for a rate that has gone, anywhere within the tolerance.
    const trueMs = reading.trueMs - this.lastTrueMs;
    const rawMs = reading.rawMs - this.lastRawMs;
    const stale = isWaived ? this.tolerancePpm / 1e6 : 0;
    const leastMs = (Math.min(trueMs, rawMs) * (1 - SLEW_FRACTION_MAX)) / (1 + stale);
    const mostMs = (Math.max(trueMs, rawMs) * (1 + SLEW_FRACTION_MAX)) / (1 - stale);
    const slackMs = 2 * this.resolutionMs + ROUNDING_MS;
    const untimedMs = reading.untimedMs - this.lastUntimedMs;
    if (leastMs - untimedMs - slackMs <= movedMs && movedMs <= mostMs + slackMs) return undefined;
    return `now() moved ${formatMs(movedMs)} in ${formatMs(trueMs)}, apart from announced steps`;
  }
}
