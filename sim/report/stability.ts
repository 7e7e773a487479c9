/**
 * Overlapping Allan deviation, time deviation and MTIE (NIST SP 1065) of a time error that arrives
 * once a second, in memory that grows only with the logarithm of its length.
 *
 * Up to 100 s a window starts at every sample. Each further decade is a stage that takes blocks of
 * ten from the one before: its windows are exact, but start only at each block, a twentieth of the
 * window at most. No window spans a gap, and nothing is filled in.
 */

export interface StabilityPoint {
  tauS: number;
  /** A fraction. Null until one unbroken stretch is twice as long as τ. */
  allan: number | null;
  /** Null until one is three times as long. */
  timeDeviationMs: number | null;
  /** The largest swing within τ or less. */
  mtieMs: number;
}

const FIRST_SPANS = [1, 2, 5, 10, 20, 50, 100];
const LATER_SPANS = [20, 50, 100];
const BLOCK_LENGTH = 10;
/** Powers of two that hold three of the longest span, and one of it. */
const LONG_RING = 512;
const SHORT_RING = 128;

export class Stability {
  private readonly first = new Stage(1, FIRST_SPANS);
  private previousMs: number | undefined;
  private stretchS = 0;
  private longestStretchS = 0;

  /** Undefined is a second with no reading. */
  add(errorMs: number | undefined): void {
    if (errorMs === undefined) return this.interrupt();
    const previousMs = this.previousMs ?? errorMs;
    this.first.add(errorMs, errorMs, Math.min(previousMs, errorMs), Math.max(previousMs, errorMs));
    this.previousMs = errorMs;
    this.longestStretchS = Math.max(this.longestStretchS, this.stretchS++);
  }

  interrupt(): void {
    if (this.previousMs === undefined) return;
    this.first.endStretch(Infinity, -Infinity);
    this.previousMs = undefined;
    this.stretchS = 0;
  }

  finish(): StabilityPoint[] {
    this.interrupt();
    let mtieMs = 0;
    return this.first
      .points()
      .filter(({ tauS }) => tauS <= this.longestStretchS)
      .map((point) => {
        // A stretch too short to reach a stage still has swings that its windows would contain.
        mtieMs = Math.max(mtieMs, point.mtieMs);
        return { ...point, mtieMs };
      });
  }
}

/** The sums for one τ, which is `span` of its stage's steps. */
class Tally {
  allanSquares = 0;
  allanCount = 0;
  /** The sum of the last `span` second differences. */
  windowMs = 0;
  windowSquares = 0;
  windowCount = 0;
  mtieMs = 0;

  constructor(readonly span: number) {}
}

class Stage {
  private readonly tallies: Tally[];
  /** For each recent step: its last sample, its mean, and its extremes with the sample before it. */
  private readonly lastsMs = new Float64Array(LONG_RING);
  private readonly meansMs = new Float64Array(LONG_RING);
  private readonly lowsMs = new Float64Array(SHORT_RING);
  private readonly highsMs = new Float64Array(SHORT_RING);
  /** In this stretch. */
  private steps = 0;
  private blockSumMs = 0;
  private blockLowMs = Infinity;
  private blockHighMs = -Infinity;
  private next: Stage | undefined;

  constructor(
    private readonly stepS: number,
    spans: number[],
  ) {
    this.tallies = spans.map((span) => new Tally(span));
  }

  add(lastMs: number, meanMs: number, lowMs: number, highMs: number): void {
    this.lastsMs[this.steps % LONG_RING] = lastMs;
    this.meansMs[this.steps % LONG_RING] = meanMs;
    this.tallyDeviations();
    this.tallySwings(lowMs, highMs);
    this.blockSumMs += meanMs;
    if (++this.steps % BLOCK_LENGTH > 0) return;
    this.next ??= new Stage(this.stepS * BLOCK_LENGTH, LATER_SPANS);
    this.next.add(lastMs, this.blockSumMs / BLOCK_LENGTH, this.blockLowMs, this.blockHighMs);
    this.startBlock();
  }

  /** Takes the extremes of an unfinished step, since MTIE must not miss a peak at the very end. */
  endStretch(lowMs: number, highMs: number): void {
    this.tallySwings(lowMs, highMs);
    this.next?.endStretch(this.blockLowMs, this.blockHighMs);
    this.startBlock();
    this.steps = 0;
    for (const tally of this.tallies) tally.windowMs = 0;
  }

  points(): StabilityPoint[] {
    const root = (squares: number, count: number, divisor: number): number | null =>
      count > 0 ? Math.sqrt(squares / count / divisor) : null;
    const own = this.tallies.map((tally) => {
      const tauS = tally.span * this.stepS;
      return {
        tauS,
        allan: root(tally.allanSquares, tally.allanCount, 2 * (tauS * 1000) ** 2),
        timeDeviationMs: root(tally.windowSquares, tally.windowCount, 6 * tally.span ** 2),
        mtieMs: tally.mtieMs,
      };
    });
    return [...own, ...(this.next?.points() ?? [])];
  }

  private startBlock(): void {
    this.blockSumMs = 0;
    this.blockLowMs = Infinity;
    this.blockHighMs = -Infinity;
  }

  private tallyDeviations(): void {
    const { steps, lastsMs, meansMs } = this;
    for (const tally of this.tallies) {
      const { span } = tally;
      if (steps < 2 * span) return;
      tally.allanSquares += secondDifference(lastsMs, steps, span) ** 2;
      tally.allanCount++;
      // What leaves the window is computed just as it entered, so a large phase leaves no residue.
      tally.windowMs += secondDifference(meansMs, steps, span);
      if (steps >= 3 * span) tally.windowMs -= secondDifference(meansMs, steps - span, span);
      if (steps < 3 * span - 1) continue;
      tally.windowSquares += tally.windowMs ** 2;
      tally.windowCount++;
    }
  }

  private tallySwings(lowMs: number, highMs: number): void {
    const { steps, lowsMs, highsMs } = this;
    lowsMs[steps % SHORT_RING] = lowMs;
    highsMs[steps % SHORT_RING] = highMs;
    this.blockLowMs = Math.min(this.blockLowMs, lowMs);
    this.blockHighMs = Math.max(this.blockHighMs, highMs);
    let step = steps;
    for (const tally of this.tallies) {
      for (const oldest = Math.max(steps - tally.span + 1, 0); step >= oldest; step--) {
        const at = step & (SHORT_RING - 1);
        if (lowsMs[at] < lowMs) lowMs = lowsMs[at];
        if (highsMs[at] > highMs) highMs = highsMs[at];
      }
      if (highMs - lowMs > tally.mtieMs) tally.mtieMs = highMs - lowMs;
    }
  }
}

function secondDifference(ring: Float64Array, step: number, span: number): number {
  const middle = ring[(step - span) % LONG_RING];
  return ring[step % LONG_RING] - middle - (middle - ring[(step - 2 * span) % LONG_RING]);
}
