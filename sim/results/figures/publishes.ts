/** One board's messages on one topic. */
export class Publishes {
  count = 0;
  private lastMs = 0;
  private silence = { fromMs: 0, toMs: 0 };

  add(atMs: number): void {
    this.silence = this.longestSilence(atMs);
    this.lastMs = atMs;
    this.count++;
  }

  /** When a message was first overdue in its longest silence, going by its usual pace. */
  overdueAtMs(endMs: number): number {
    if (this.count === 0) return endMs;
    const { fromMs, toMs } = this.longestSilence(endMs);
    const usualGapMs = (endMs - (toMs - fromMs)) / this.count;
    // The mean is a little short, since the gaps at the ends of the run are not whole ones.
    return Math.min(fromMs + 1.5 * usualGapMs, (fromMs + usualGapMs + toMs) / 2, toMs);
  }

  private longestSilence(nowMs: number): { fromMs: number; toMs: number } {
    const { silence, lastMs } = this;
    return nowMs - lastMs > silence.toMs - silence.fromMs
      ? { fromMs: lastMs, toMs: nowMs }
      : silence;
  }
}
