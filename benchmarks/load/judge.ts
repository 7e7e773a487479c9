/**
 * Judges bounds without the gateway's word. Within an era its time is this host's raw clock plus an
 * anchor, which only steering moves, and every exchange of every board confines that anchor. Together
 * they pin it to within the quickest round trip, and bounds that exclude all that is left have missed.
 */
import { STEERING_PPM_MAX } from "../../gateway/services/era-line.js";

interface Anchor {
  atMs: number;
  lowMs: number;
  highMs: number;
}

export class Judge {
  readonly counts = { judged: 0, missed: 0 };
  readonly #anchorByEra = new Map<number, Anchor>();

  /** The gateway's time minus raw time is between these. */
  learn(era: number, atMs: number, lowMs: number, highMs: number): void {
    const anchor = this.#anchorAt(era, atMs) ?? { lowMs, highMs };
    this.check(era, atMs, lowMs, highMs);
    this.#anchorByEra.set(era, {
      atMs,
      lowMs: Math.max(anchor.lowMs, lowMs),
      highMs: Math.min(anchor.highMs, highMs),
    });
  }

  /** A board's bounds, less the raw time at which it read them. */
  check(era: number, atMs: number, lowMs: number, highMs: number): void {
    const anchor = this.#anchorAt(era, atMs);
    if (anchor === undefined) return;
    this.counts.judged += 1;
    if (lowMs > anchor.highMs || highMs < anchor.lowMs) this.counts.missed += 1;
  }

  #anchorAt(era: number, atMs: number): Anchor | undefined {
    const anchor = this.#anchorByEra.get(era);
    if (anchor === undefined) return undefined;
    const steeredMs = (Math.abs(atMs - anchor.atMs) * STEERING_PPM_MAX) / 1e6;
    return { atMs, lowMs: anchor.lowMs - steeredMs, highMs: anchor.highMs + steeredMs };
  }
}
