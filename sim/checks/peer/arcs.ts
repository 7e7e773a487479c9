/** What the stamps between neighbours truly did: the theorem's τ and ξ come from here. */

export class Arcs {
  delayMsMin = Infinity;
  delayMsMax = 0;
  /** When the last arc carried its first stamp. */
  startedMs = Infinity;
  private gapMsMax = 0;
  private readonly lastSentMs = new Map<string, number>();

  constructor(private readonly count: number) {}

  /** A stamp that was read off one clock at `sentMs` has been handled by the other board. */
  carried(arc: string, sentMs: number, handledMs: number): void {
    const { lastSentMs } = this;
    this.delayMsMin = Math.min(this.delayMsMin, handledMs - sentMs);
    this.delayMsMax = Math.max(this.delayMsMax, handledMs - sentMs);
    this.gapMsMax = Math.max(this.gapMsMax, sentMs - (lastSentMs.get(arc) ?? sentMs));
    lastSentMs.set(arc, sentMs);
    if (lastSentMs.size === this.count) this.startedMs = Math.min(this.startedMs, handledMs);
  }

  /** Silence at the end is a gap too, but for a stamp that may still be on its way. */
  longestGapMs(endMs: number): number {
    const silentMs = endMs - Math.min(endMs, ...this.lastSentMs.values());
    return Math.max(this.gapMsMax, silentMs - this.delayMsMax);
  }
}
