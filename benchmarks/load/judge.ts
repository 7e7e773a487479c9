/**
 * Judges bounds without the gateway's word. Within an era its time is this host's monotonic clock
 * plus one anchor, and every exchange of every board confines that anchor. Together they pin it to
 * within the quickest round trip, and bounds that exclude all that is left have missed.
 */
export class Judge {
  readonly counts = { judged: 0, missed: 0 };
  readonly #anchorByEra = new Map<number, { lowMs: number; highMs: number }>();

  /** The gateway's time minus monotonic time is between these. */
  learn(era: number, lowMs: number, highMs: number): void {
    const anchor = this.#anchorByEra.get(era) ?? { lowMs, highMs };
    this.check(era, lowMs, highMs);
    anchor.lowMs = Math.max(anchor.lowMs, lowMs);
    anchor.highMs = Math.min(anchor.highMs, highMs);
    this.#anchorByEra.set(era, anchor);
  }

  /** A board's bounds, less the monotonic time at which it read them. */
  check(era: number, lowMs: number, highMs: number): void {
    const anchor = this.#anchorByEra.get(era);
    if (anchor === undefined) return;
    this.counts.judged += 1;
    if (lowMs > anchor.highMs || highMs < anchor.lowMs) this.counts.missed += 1;
  }
}
