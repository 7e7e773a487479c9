/** Holds one boot's clock to the promises. It knows the truth, and none of the clock's methods. */
import type { Clock } from "../../../firmware/core/api.js";
import { beforeClose } from "../common/before-close.js";
import { checkBounds } from "./bounds.js";
import { checkHonest } from "./honest.js";
import { MonotonicCheck } from "./monotonic.js";
import { ProgressCheck } from "./progress.js";
import { type ClockReaders, Reading, type readClock } from "../common/reading.js";
import { Waiver } from "./waiver.js";
import type { TimePromise, Truth } from "./clock-watch.js";

/** Half of the 10 ppm that docs/internals/clock.md allows the gateway. */
const STEERING_PPM_MAX = 5;

export class Judge {
  readonly reading = new Reading();
  /** A copy, so that an app which wraps a method is not run by the checks. */
  private readonly clock: ClockReaders;
  private readonly waiver: Waiver;
  private readonly monotonic: MonotonicCheck;
  private readonly progress: ProgressCheck;
  private hasEvidence = false;
  private isClosed = false;
  private lastAuditedSentMs: number;

  constructor(
    clock: Clock,
    private readonly readInto: typeof readClock,
    private readonly truth: Truth,
  ) {
    const { rating, intervalMs } = truth.settings;
    const { status, now, bounds } = clock;
    this.clock = { status, now, bounds };
    this.waiver = new Waiver(rating, intervalMs);
    this.monotonic = new MonotonicCheck(truth.resolutionMs, rating.tolerancePpm);
    this.progress = new ProgressCheck(truth.startedMs);
    this.lastAuditedSentMs = truth.startedMs;
    clock.on("step", (byMs) => this.monotonic.stepAnnounced(byMs));
    beforeClose(clock, () => (this.isClosed = true));
  }

  observe(trueMs: number, rawMs: number, ratePpm: number, isUnderFault: boolean): void {
    const { reading, waiver } = this;
    const lastStatus = reading.status;
    waiver.seeRate(trueMs, ratePpm - this.steeringPpm(trueMs));
    try {
      this.read(trueMs, rawMs);
    } catch (error) {
      return this.report("honest", `reading the clock threw ${error}`);
    }
    const isExcused = isUnderFault || waiver.isInExcursion || this.isClosed;
    this.report("monotonic", this.monotonic.check(reading, waiver.applies));
    if (reading.status !== lastStatus) this.statusChanged();
    this.report("bounds", checkBounds(reading, waiver.applies));
    this.report("honest", checkHonest(reading, this.hasEvidence));
    this.report("progress", this.progress.check(reading, isExcused));
  }

  get isWaived(): boolean {
    return this.waiver.applies;
  }

  /** A reply to a request of an earlier boot is no evidence. */
  replyDelivered(requestSentMs: number, trueMs: number, isDuplicate = false): void {
    if (requestSentMs < this.truth.startedMs) return;
    this.hasEvidence = true;
    // Duplicates, and replies too late to keep the board synced, renew nothing.
    if (!isDuplicate && this.reading.status === "synced") this.waiver.replyDelivered(trueMs);
  }

  /** A request reports readings from as far back as the sending of the one before it. */
  audited(requestSentMs: number, failed: boolean): void {
    if (requestSentMs < this.truth.startedMs) return;
    if (failed && this.waiver.appliedUntilMs < this.lastAuditedSentMs) {
      this.report("bounds", "the gateway's audit proved a reported bound wrong");
    }
    this.lastAuditedSentMs = requestSentMs;
  }

  /**
   * A rating is against the gateway, and a `drift` can use up the room that it leaves for steering.
   * Only then does the steering count, and only as far as it may go: alone, it excuses nothing.
   */
  private steeringPpm(trueMs: number): number {
    if (!this.truth.isDrifted) return 0;
    const ratePpm = this.truth.served.ratePpm(this.reading.era, trueMs);
    return Math.min(Math.max(ratePpm, -STEERING_PPM_MAX), STEERING_PPM_MAX);
  }

  private read(trueMs: number, rawMs: number): void {
    const { clock, reading } = this;
    reading.trueMs = trueMs;
    reading.rawMs = rawMs;
    this.readInto(clock, reading);
    reading.eraTimeMs = this.truth.served.timeMs(reading.era, trueMs);
  }

  private statusChanged(): void {
    const { status } = this.reading;
    if (status === "synced") this.waiver.recovered();
    if (status !== "fault") return;
    if (!this.waiver.applies) this.report("honest", "fault, with the oscillator within its rating");
    this.waiver.faulted();
  }

  private report(promise: TimePromise, breach: string | undefined): void {
    if (breach !== undefined) this.truth.violate(promise, breach);
  }
}
