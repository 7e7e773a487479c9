/** Holds one boot of a peer clock to what it promises by itself. `PeerWatch` judges agreement. */
import type { Clock } from "../../../firmware/core/api.js";
import { beforeClose } from "../common/before-close.js";
import type { Truth } from "../time/clock-watch.js";
import { ROUNDING_MS } from "../time/monotonic.js";
import { ProgressCheck } from "../time/progress.js";
import { type ClockReaders, formatMs, Reading, type readClock } from "../common/reading.js";

export class PeerJudge {
  readonly reading = new Reading();
  /** There are no bounds to waive. */
  readonly isWaived = false;
  isClosed = false;
  hasTimeFromMs = Infinity;
  /** The largest size of the true rate error so far. */
  ratePpmMax = 0;
  /** What the clock has jumped by since this was last cleared, announced or not. */
  jumpedMs = 0;
  private announcedMs = 0;
  private lastUntimedMs = 0;
  private readonly clock: ClockReaders;
  private readonly progress: ProgressCheck;

  constructor(
    clock: Clock,
    private readonly readInto: typeof readClock,
    private readonly truth: Truth,
  ) {
    this.clock = { ...clock };
    this.progress = new ProgressCheck(truth.startedMs);
    clock.on("step", (byMs) => (this.announcedMs += byMs));
    beforeClose(clock, () => (this.isClosed = true));
  }

  observe(trueMs: number, rawMs: number, ratePpm: number, isUnderFault: boolean): void {
    const { reading, truth } = this;
    const [hadNow, lastNowMs, ranMs] = [reading.hasNow, reading.nowMs, rawMs - reading.rawMs];
    this.ratePpmMax = Math.max(this.ratePpmMax, Math.abs(ratePpm));
    reading.trueMs = trueMs;
    reading.rawMs = rawMs;
    try {
      this.readInto(this.clock, reading);
    } catch (error) {
      return truth.violate("honest", `reading the clock threw ${error}`);
    }
    if (reading.hasNow) this.hasTimeFromMs = Math.min(this.hasTimeFromMs, trueMs);
    if (reading.hasBounds) truth.violate("honest", "bounds() answers on a peer");
    // Whether it is synced depends on its neighbours. Having a time does not.
    const late = this.progress.check(reading, reading.hasNow || isUnderFault || this.isClosed);
    if (late !== undefined) truth.violate("progress", late);
    const breach = hadNow ? this.checkMove(reading.nowMs - lastNowMs, ranMs) : undefined;
    if (breach !== undefined) truth.violate("monotonic", breach);
    this.announcedMs = 0;
    this.lastUntimedMs = reading.untimedMs;
  }

  /** IR1′ and IR2′: the clock runs with its oscillator, and otherwise only jumps forward. */
  private checkMove(movedMs: number, ranMs: number): string | undefined {
    const slackMs = this.truth.resolutionMs + ROUNDING_MS;
    if (Math.abs(movedMs - ranMs) > (ranMs === 0 ? 0 : slackMs)) this.jumpedMs += movedMs - ranMs;
    if (!this.reading.hasNow) return "now() stopped answering";
    if (movedMs < 0) return `now() went back by ${formatMs(-movedMs)}`;
    const unsteppedMs = movedMs - this.announcedMs;
    const untimedMs = this.reading.untimedMs - this.lastUntimedMs;
    const gainedMs = unsteppedMs - ranMs;
    if (-untimedMs - slackMs <= gainedMs && gainedMs <= slackMs) return undefined;
    return `now() moved ${formatMs(unsteppedMs)} in ${formatMs(ranMs)}, apart from announced steps`;
  }
}
