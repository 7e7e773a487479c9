/** The most that one wait looks ahead. Node's timers overflow after 25 days. */
const WAIT_MS_MAX = 60_000;

/**
 * Rings once a clock reaches a deadline, and never before. A bare `setTimeout` can be a
 * millisecond early, and knows nothing of a clock that runs at another rate.
 */
export class Alarm {
  private timer: NodeJS.Timeout | undefined;

  /** `readMs` must run no more than twice as fast as real time. */
  constructor(private readonly readMs: () => number) {}

  /** Replaces the last deadline; Infinity clears it. It never rings inside this call. */
  set(deadlineMs: number, ring: () => void): void {
    this.clear();
    if (deadlineMs === Infinity) return;
    // Waiting for half of what is left closes in on the deadline, whatever the clock's rate.
    const waitMs = Math.min(Math.max(deadlineMs - this.readMs(), 0) / 2, WAIT_MS_MAX);
    this.timer = setTimeout(() => {
      if (this.readMs() >= deadlineMs) ring();
      else this.set(deadlineMs, ring);
    }, waitMs);
  }

  clear(): void {
    clearTimeout(this.timer);
  }
}
