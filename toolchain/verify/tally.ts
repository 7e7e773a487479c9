/** The figures of a run, in memory that does not grow with its length. */
import {
  type ListedPair,
  type PairFigures,
  VERIFY_LIMITS,
  type VerifyReport,
} from "../../firmware/core/verify-wire.js";
import { matchPulse, type Sighting, type EdgeReading } from "./matching.js";

export interface BoardTally {
  id: string;
  /** Pulses for which it had no stamp, and those for which it had several. */
  missed: number;
  extra: number;
}

export interface PairTally extends PairFigures {
  /** Pulses at which both had bounds of one era, and those at which these did not meet. */
  boundsCompared: number;
  disjoint: number;
  gapMs: number;
}

interface Point {
  atMs: number;
  nowsUs: number[];
  spreadUs: number;
}

export class Tally {
  pulses = 0;
  matched = 0;
  readonly boards: BoardTally[];
  readonly #pairs: { first: number; second: number; figures: PairTally }[];
  #points: Point[] = [];
  #pulsesPerPoint = 1;

  constructor(ids: string[]) {
    const zero = { meanMs: 0, worstMs: 0, boundsCompared: 0, disjoint: 0, gapMs: 0 };
    this.boards = ids.map((id) => ({ id, missed: 0, extra: 0 }));
    this.#pairs = ids.flatMap((b, second) =>
      ids.slice(0, second).map((a, first) => ({ first, second, figures: { a, b, ...zero } })),
    );
  }

  /** Whether it was matched. */
  add(sighting: Sighting | "crowded", atMs: number): boolean {
    this.pulses++;
    if (sighting === "crowded") return false;
    for (const [index, { length }] of sighting.entries()) {
      if (length === 0) this.boards[index].missed++;
      if (length > 1) this.boards[index].extra++;
    }
    const stamps = matchPulse(sighting);
    if (!stamps) return false;
    this.#addPoint(stamps, atMs);
    this.matched++;
    for (const { first, second, figures } of this.#pairs) {
      compare(figures, stamps[first], stamps[second], this.matched);
    }
    return true;
  }

  /** The worst first. Without a matched pulse there are none. */
  pairs(): PairTally[] {
    return this.#ranked().map(({ figures }) => ({
      ...figures,
      meanMs: roundedToUs(figures.meanMs),
    }));
  }

  /** The worst pairs, in the bench's order so that they keep their colours. */
  chart(): Pick<VerifyReport, "atMs" | "pairs"> {
    const worst = new Set(this.#ranked().slice(0, VERIFY_LIMITS.pairs));
    return {
      atMs: this.#points.map(({ atMs }) => Math.round(atMs)),
      pairs: this.#pairs
        .filter((pair) => worst.has(pair))
        .map(({ first, second, figures }) => ({
          ...listed(figures),
          skewMs: this.#points.map(({ nowsUs }) => (nowsUs[first] - nowsUs[second]) / 1000),
        })),
    };
  }

  #ranked(): { first: number; second: number; figures: PairTally }[] {
    if (this.matched === 0) return [];
    return this.#pairs.toSorted(
      (x, y) => Math.abs(y.figures.worstMs) - Math.abs(x.figures.worstMs),
    );
  }

  /** Thinning keeps the wider of two pulses, so the worst of the run is always charted. */
  #addPoint(stamps: EdgeReading[], atMs: number): void {
    const nowsUs = stamps.map(({ nowUs }) => nowUs);
    const point = { atMs, nowsUs, spreadUs: Math.max(...nowsUs) - Math.min(...nowsUs) };
    if (this.matched === VERIFY_LIMITS.points * this.#pulsesPerPoint) {
      this.#points = this.#points.flatMap((each, index, all) =>
        index % 2 === 0 ? [wider(each, all[index + 1])] : [],
      );
      this.#pulsesPerPoint *= 2;
    }
    const index = Math.floor(this.matched / this.#pulsesPerPoint);
    this.#points[index] = wider(point, this.#points[index]);
  }
}

export function listed({ a, b, meanMs, worstMs, disjoint }: PairTally): ListedPair {
  return { a, b, meanMs: roundedToUs(meanMs), worstMs, ...(disjoint > 0 && { isDisjoint: true }) };
}

function compare(pair: PairTally, a: EdgeReading, b: EdgeReading, count: number): void {
  const skewMs = (a.nowUs - b.nowUs) / 1000;
  pair.meanMs += (skewMs - pair.meanMs) / count;
  if (Math.abs(skewMs) > Math.abs(pair.worstMs)) pair.worstMs = skewMs;
  if (!a.bounds || !b.bounds || a.bounds.era !== b.bounds.era) return;
  pair.boundsCompared++;
  const gapUs =
    Math.max(a.bounds.earliestUs, b.bounds.earliestUs) -
    Math.min(a.bounds.latestUs, b.bounds.latestUs);
  if (gapUs > 0) pair.disjoint++;
  pair.gapMs = Math.max(pair.gapMs, gapUs / 1000);
}

function wider(point: Point, other = point): Point {
  return other.spreadUs > point.spreadUs ? other : point;
}

function roundedToUs(valueMs: number): number {
  return Math.round(valueMs * 1000) / 1000;
}
