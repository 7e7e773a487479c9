/** When one board's interpreter is free, what its oscillator reads, and when its alarm rings. */
import type { Oscillator } from "../physics/oscillator.js";
import type { EventQueue } from "./event-queue.js";

/** An alarm is placed in true time only once it is this near. Most are replaced before then. */
const NEAR_MS = 1500;

export class InterpreterTime {
  /** How far a busy-waiting handler has run ahead of the rest of the world. */
  private spentUntilMs = 0;
  private busyUntilMs = 0;
  private alarmRawMs = Infinity;
  private ring: () => void = () => {};
  private isAlarmPlaced = false;
  /** Tells a replaced alarm's event from the live one. */
  private alarmVersion = 0;
  /** One check reads the clock several times at one instant. */
  private readAtMs = -1;
  private readRawMs = 0;

  constructor(
    private readonly queue: EventQueue,
    private readonly oscillator: Oscillator,
  ) {}

  localMs(): number {
    return Math.max(this.queue.nowMs, this.spentUntilMs);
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
    this.replaceAlarm();
  }

  setAlarm(atRawMs: number, ring: () => void): void {
    if (atRawMs === this.alarmRawMs && ring === this.ring) return;
    this.alarmRawMs = atRawMs;
    this.ring = ring;
    this.replaceAlarm();
  }

  /** Call it each second. */
  placeAlarmIfNear(): void {
    if (this.isAlarmPlaced) return;
    const localMs = this.localMs();
    const speed = 1 + Math.max(this.oscillator.ratePpmAt(localMs), 0) / 1e6;
    if (this.alarmRawMs - this.rawMs() > NEAR_MS * speed) return;
    this.isAlarmPlaced = true;
    const version = this.alarmVersion;
    const ringWhenFree = (): void => {
      if (version !== this.alarmVersion) return;
      if (this.isBusy()) return this.queue.at(this.freeAtMs(), ringWhenFree);
      this.alarmRawMs = Infinity;
      this.ring();
    };
    this.queue.at(this.oscillator.trueMsAtRaw(this.alarmRawMs, localMs), ringWhenFree);
  }

  private replaceAlarm(): void {
    this.alarmVersion++;
    this.isAlarmPlaced = false;
    this.placeAlarmIfNear();
  }

  private freeAtMs(): number {
    return Math.max(this.spentUntilMs, this.busyUntilMs);
  }
}
