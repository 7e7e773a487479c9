/** The most that one wait looks ahead. Node's timers overflow after 25 days. */
const WAIT_MS_MAX = 60_000;
/** `setTimeout` takes a millisecond at least, so a shorter wait polls between I/O events. */
const POLL_BELOW_MS = 0.5;

/**
 * Rings once a clock reaches a deadline, and never before. A bare `setTimeout` can be a
 * millisecond early, and knows nothing of a clock that runs at another rate.
 */
export class Alarm {
  private timer: NodeJS.Timeout | undefined;
  private poll: NodeJS.Immediate | undefined;

  /** `readMs` must run no more than twice as fast as real time. */
  constructor(private readonly readMs: () => number) {}

  /** Replaces the last deadline; Infinity clears it. It never rings inside this call. */
  set(deadlineMs: number, ring: () => void): void {
    this.clear();
    if (deadlineMs === Infinity) return;
    const check = (): void => (this.readMs() >= deadlineMs ? ring() : this.set(deadlineMs, ring));
    const leftMs = deadlineMs - this.readMs();
    if (leftMs < POLL_BELOW_MS) this.poll = setImmediate(check);
    // Waiting for half of what is left closes in on the deadline, whatever the clock's rate.
    else this.timer = setTimeout(check, Math.min(leftMs / 2, WAIT_MS_MAX));
  }

  clear(): void {
    clearTimeout(this.timer);
    clearImmediate(this.poll);
  }
}
