/** When one board's interpreter is free, what its oscillator reads, and when its alarm rings. */
import type { Oscillator } from "../physics/oscillator.js";
import type { EventQueue } from "./event-queue.js";

/** A distant alarm is approached in steps, since most are replaced long before they are due. */
const LOOK_AHEAD_MS = 30_000;

export class InterpreterTime {
  /** While the checks catch up, the past instant at which the board is being read. */
  pastMs = Infinity;
  /** How far a busy-waiting handler has run ahead of the rest of the world. */
  private spentUntilMs = 0;
  private busyUntilMs = 0;
  private alarmRawMs = Infinity;
  private ring: () => void = () => {};
  /** Tells a replaced alarm's event from the live one. */
  private alarmVersion = 0;
  /** One check reads the clock several times at one instant. */
  private readAtMs = -1;
  private readRawMs = 0;

  constructor(
    private readonly queue: EventQueue,
    private readonly oscillator: Oscillator,
    private readonly beforeAlarm: () => void,
  ) {}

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
    this.spentUntilMs = this.localMs() + durationMs;
  }

  occupy(durationMs: number): void {
    this.busyUntilMs = Math.max(this.busyUntilMs, this.localMs() + durationMs);
  }

  release(): void {
    this.busyUntilMs = 0;
  }

  isBusy(): boolean {
    return this.freeAtMs() > this.queue.nowMs;
  }

  /** Time that a handler has already lived through keeps its old rate. */
  addRate(byPpm: number): void {
    this.oscillator.addRate(byPpm, this.localMs());
    this.placeAlarm();
  }

  setAlarm(atRawMs: number, ring: () => void): void {
    if (atRawMs === this.alarmRawMs && ring === this.ring) return;
    this.alarmRawMs = atRawMs;
    this.ring = ring;
    this.placeAlarm();
  }

  private placeAlarm(): void {
    const version = ++this.alarmVersion;
    if (this.alarmRawMs === Infinity) return;
    const atRawMs = Math.min(this.alarmRawMs, this.rawMs() + LOOK_AHEAD_MS);
    const ringWhenFree = (): void => {
      if (version !== this.alarmVersion) return;
      this.beforeAlarm();
      if (atRawMs < this.alarmRawMs) return this.placeAlarm();
      if (this.isBusy()) return this.queue.at(this.freeAtMs(), ringWhenFree);
      this.alarmRawMs = Infinity;
      this.ring();
    };
    this.queue.at(this.oscillator.trueMsAtRaw(atRawMs, this.localMs()), ringWhenFree);
  }

  private freeAtMs(): number {
    return Math.max(this.spentUntilMs, this.busyUntilMs);
  }
}
