/**
 * Overlapping Allan deviation, time deviation and MTIE (NIST SP 1065) of a time error that arrives
 * once a second, in memory that grows only with the logarithm of its length.
 *
 * Up to 100 s a window starts at every sample. Each further decade is a stage that takes blocks of
 * ten from the one before, and starts a window at each block, which is a twentieth of the
 * window at most. Single samples that far apart would miss a spike, so the Allan deviation takes
 * each block as a fitted line and the variance about it, and assumes only that what the line misses
 * is uncorrelated from one end of a window to the other.
 *
 * No window spans a gap, and nothing is filled in.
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
    const fit = { meanMs: errorMs, slopeMsPerS: 0, scatterMs2: 0 };
    this.first.add(fit, Math.min(previousMs, errorMs), Math.max(previousMs, errorMs));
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

/** The least-squares line through one step's samples, and their variance about it. */
interface Fit {
  meanMs: number;
  slopeMsPerS: number;
  scatterMs2: number;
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
  /** For each recent step: its fit, and its extremes with the sample before it. */
  private readonly meansMs = new Float64Array(LONG_RING);
  private readonly slopesMsPerS = new Float64Array(LONG_RING);
  private readonly scattersMs2 = new Float64Array(LONG_RING);
  private readonly lowsMs = new Float64Array(SHORT_RING);
  private readonly highsMs = new Float64Array(SHORT_RING);
  /** In this stretch. */
  private steps = 0;
  private blockLowMs = Infinity;
  private blockHighMs = -Infinity;
  private next: Stage | undefined;

  constructor(
    private readonly stepS: number,
    spans: number[],
  ) {
    this.tallies = spans.map((span) => new Tally(span));
  }

  add(fit: Fit, lowMs: number, highMs: number): void {
    const at = this.steps % LONG_RING;
    this.meansMs[at] = fit.meanMs;
    this.slopesMsPerS[at] = fit.slopeMsPerS;
    this.scattersMs2[at] = fit.scatterMs2;
    this.tallyDeviations();
    this.tallySwings(lowMs, highMs);
    if (++this.steps % BLOCK_LENGTH > 0) return;
    this.next ??= new Stage(this.stepS * BLOCK_LENGTH, LATER_SPANS);
    this.next.add(this.fitBlock(), this.blockLowMs, this.blockHighMs);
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

  /** The fit of all the samples in the last ten steps, from the steps' own. */
  private fitBlock(): Fit {
    const { steps, stepS, meansMs, slopesMsPerS, scattersMs2 } = this;
    const average = (term: (at: number, fromMiddleS: number) => number): number => {
      let sum = 0;
      for (let back = 0; back < BLOCK_LENGTH; back++) {
        sum += term((steps - 1 - back) % LONG_RING, ((BLOCK_LENGTH - 1) / 2 - back) * stepS);
      }
      return sum / BLOCK_LENGTH;
    };
    const stepS2 = timeVarianceS2(stepS);
    const meanMs = average((at) => meansMs[at]);
    const slopeMsPerS =
      average(
        (at, fromMiddleS) => (meansMs[at] - meanMs) * fromMiddleS + slopesMsPerS[at] * stepS2,
      ) / timeVarianceS2(stepS * BLOCK_LENGTH);
    const scatterMs2 = average(
      (at, fromMiddleS) =>
        scattersMs2[at] +
        (meansMs[at] - meanMs - slopeMsPerS * fromMiddleS) ** 2 +
        (slopesMsPerS[at] - slopeMsPerS) ** 2 * stepS2,
    );
    return { meanMs, slopeMsPerS, scatterMs2 };
  }

  private startBlock(): void {
    this.blockLowMs = Infinity;
    this.blockHighMs = -Infinity;
  }

  private tallyDeviations(): void {
    const { steps, meansMs, slopesMsPerS, scattersMs2 } = this;
    for (const tally of this.tallies) {
      const { span } = tally;
      if (steps < 2 * span) return;
      const differenceMs = secondDifference(meansMs, steps, span);
      tally.allanSquares +=
        differenceMs ** 2 +
        secondDifference(slopesMsPerS, steps, span) ** 2 * timeVarianceS2(this.stepS) +
        scattersMs2[steps % LONG_RING] +
        4 * scattersMs2[(steps - span) % LONG_RING] +
        scattersMs2[(steps - 2 * span) % LONG_RING];
      tally.allanCount++;
      // What leaves the window is computed just as it entered, so a large phase leaves no residue.
      tally.windowMs += differenceMs;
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

/** The variance of the times of this many consecutive seconds. */
function timeVarianceS2(seconds: number): number {
  return (seconds * seconds - 1) / 12;
}

function secondDifference(ring: Float64Array, step: number, span: number): number {
  const middle = ring[(step - span) % LONG_RING];
  return ring[step % LONG_RING] - middle - (middle - ring[(step - 2 * span) % LONG_RING]);
}
