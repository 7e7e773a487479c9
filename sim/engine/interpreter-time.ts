/** When one board's interpreter is free, what its oscillator reads, and when its alarm rings. */
import type { Oscillator } from "../physics/oscillator.js";
import { type EventQueue, QueuedEvent } from "./event-queue.js";
import { HardwareTimer } from "./hardware-timer.js";

/** A distant alarm is approached in steps, since most are replaced long before they are due. */
const LOOK_AHEAD_MS = 30_000;

export class InterpreterTime {
  /** While the checks catch up, the past instant at which the board is being read. */
  pastMs = Infinity;
  /** How far a busy-waiting handler has run ahead of the rest of the world. */
  private spentUntilMs = 0;
  private busyUntilMs = 0;
  /** Waits whose end is not known yet. */
  private readonly blocks = new Set<object>();
  private alarmRawMs = Infinity;
  private ring: () => void = () => {};
  private readonly wake = new QueuedEvent(() => this.ringWhenFree());
  private isWakeEarly = false;
  /** One check reads the clock several times at one instant. */
  private readAtMs = -1;
  private readRawMs = 0;
  readonly hardware: HardwareTimer;

  constructor(
    private readonly queue: EventQueue,
    private readonly oscillator: Oscillator,
    private readonly beforeAlarm: () => void,
  ) {
    this.hardware = new HardwareTimer(queue, oscillator, () => this.localMs(), beforeAlarm);
  }

  localMs(): number {
    return Math.max(Math.min(this.queue.nowMs, this.pastMs), this.spentUntilMs);
  }

  rawMs(): number {
    const localMs = this.localMs();
    if (localMs !== this.readAtMs) {
      this.readAtMs = localMs;
      this.readRawMs = this.oscillator.rawMsAt(localMs);
    }
    return this.readRawMs;
  }

  spend(durationMs: number): void {
    const untilMs = this.localMs() + durationMs;
    while (this.hardware.dueMs <= untilMs) {
      this.spentUntilMs = this.hardware.dueMs;
      this.hardware.runFirst();
    }
    this.spentUntilMs = untilMs;
  }

  occupy(durationMs: number): void {
    this.busyUntilMs = Math.max(this.busyUntilMs, this.localMs() + durationMs);
  }

  /** Returns the function that ends the wait, which may be called more than once. */
  block(): () => void {
    const unblock = (): void => {
      if (!this.blocks.delete(unblock)) return;
      this.busyUntilMs = Math.max(this.busyUntilMs, this.queue.nowMs);
      this.placeAlarm();
    };
    this.blocks.add(unblock);
    return unblock;
  }

  /** Whether the interpreter is occupied or has only just come free, so that timers may be late. */
  isHeldUp(): boolean {
    return this.freeAtMs() >= this.queue.nowMs;
  }

  release(): void {
    this.blocks.clear();
    this.hardware.clear();
    this.busyUntilMs = 0;
  }

  isBusy(): boolean {
    return this.freeAtMs() > this.queue.nowMs;
  }

  /** Time that a handler has already lived through keeps its old rate. */
  addRate(byPpm: number): void {
    this.oscillator.addRate(byPpm, this.localMs());
    this.hardware.place();
    this.placeAlarm();
  }

  setAlarm(atRawMs: number, ring: () => void): void {
    if (atRawMs === this.alarmRawMs && ring === this.ring) return;
    this.alarmRawMs = atRawMs;
    this.ring = ring;
    this.placeAlarm();
  }

  private placeAlarm(): void {
    if (this.alarmRawMs === Infinity) return this.queue.move(this.wake, Infinity);
    const atRawMs = Math.min(this.alarmRawMs, this.rawMs() + LOOK_AHEAD_MS);
    this.isWakeEarly = atRawMs < this.alarmRawMs;
    this.queue.move(this.wake, this.oscillator.trueMsAtRaw(atRawMs, this.localMs()));
  }

  private ringWhenFree(): void {
    this.beforeAlarm();
    if (this.isWakeEarly) return this.placeAlarm();
    if (this.isBusy()) return this.queue.move(this.wake, this.freeAtMs());
    this.alarmRawMs = Infinity;
    this.ring();
  }

  private freeAtMs(): number {
    return this.blocks.size > 0 ? Infinity : Math.max(this.spentUntilMs, this.busyUntilMs);
  }
}
