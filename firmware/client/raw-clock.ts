/**
 * The platform's ticks, watched for suspends. On Linux they stop in one while the wall clock
 * runs on. Elsewhere both run on, by a sleep oscillator that no rating covers.
 */
import type { Ticks } from "./platform.js";

/** Covers the wall clock's steps, and NTP steering one clock and not the other. */
const JUMP_MS_MIN = 50;

export class RawClock {
  /** Time that the ticks missed. It is added back, so that no lease outlasts a suspend. */
  #missedMs = 0;
  #lastMs = performance.now();
  #wallLeadMs = Date.now() - this.#lastMs;

  /** `onSuspend` is called before the first reading after one is returned. */
  constructor(
    private readonly ticks: Ticks,
    private readonly pauseMsMax: number,
    private readonly onSuspend: () => void,
  ) {}

  /** Now, or at a `performance.now()` stamp. Call it each second, or the gap counts as a suspend. */
  read(stampMs?: number): number {
    // A slew bends these two alike. In this order, a thread held up between readings never looks like a jump.
    const beforeMs = performance.now();
    const wallMs = Date.now();
    const afterMs = performance.now();
    const jumpMs = wallMs - afterMs - this.#wallLeadMs;
    const pauseMs = afterMs - this.#lastMs;
    this.#wallLeadMs = wallMs - beforeMs;
    this.#lastMs = afterMs;
    if (jumpMs > JUMP_MS_MIN) this.#missedMs += jumpMs;
    if (jumpMs > JUMP_MS_MIN || pauseMs > this.pauseMsMax) this.onSuspend();
    return (
      (stampMs === undefined ? this.ticks.nowMs() : this.ticks.atStamp(stampMs)) + this.#missedMs
    );
  }
}
