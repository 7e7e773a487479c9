/** Samples, their summaries, and how both are packed into a row of the file. */
import type { HistoryPoint, RoundTripBin, Spread } from "./types.js";

export const FIGURES = ["errorMs", "boundMs", "driftPpm", "rttMs", "errorBoundMs"] as const;

/** A time, then the figures. Lists of samples are flat, so that they cross threads cheaply. */
export const SAMPLE_WIDTH = 1 + FIGURES.length;
const BOUND_AT = FIGURES.indexOf("boundMs");
const RTT_AT = 1 + FIGURES.indexOf("rttMs");

/** Part of the file's format. */
const BIN_STARTS_MS = [
  0, 1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 500, 1000, 2000,
];

/** The mean time and the count, then each figure's least, mean and most, then the bins. */
const SPREADS_AT = 2;
const BINS_AT = SPREADS_AT + 3 * FIGURES.length;
export const SUMMARY_WIDTH = BINS_AT + BIN_STARTS_MS.length;

/** Any number of samples in a fixed size. Peaks, means and counts survive every merge. */
export class Summary {
  readonly values: number[];
  readonly pass: number;
  spanMs: number;

  constructor(pass: number, spanMs: number, values: number[] = new Array(SUMMARY_WIDTH).fill(0)) {
    this.pass = pass;
    this.spanMs = spanMs;
    this.values = values;
  }

  static ofSample(pass: number, sample: number[]): Summary {
    const summary = new Summary(pass, 0);
    const { values } = summary;
    values[0] = sample[0];
    values[1] = 1;
    for (let at = SPREADS_AT; at < BINS_AT; at++) {
      values[at] = sample[1 + Math.floor((at - SPREADS_AT) / 3)];
    }
    values[BINS_AT + BIN_STARTS_MS.findLastIndex((startMs) => startMs <= sample[RTT_AT])] = 1;
    return summary;
  }

  get atMs(): number {
    return this.values[0];
  }

  get count(): number {
    return this.values[1];
  }

  add(other: Summary): this {
    const [mine, theirs] = [this.values, other.values];
    const isEmpty = this.count === 0;
    const share = other.count / (this.count + other.count);
    mine[0] += (theirs[0] - mine[0]) * share;
    mine[1] += other.count;
    for (let at = SPREADS_AT; at < BINS_AT; at += 3) {
      mine[at] = isEmpty ? theirs[at] : Math.min(mine[at], theirs[at]);
      mine[at + 1] += (theirs[at + 1] - mine[at + 1]) * share;
      mine[at + 2] = isEmpty ? theirs[at + 2] : Math.max(mine[at + 2], theirs[at + 2]);
    }
    for (let at = BINS_AT; at < SUMMARY_WIDTH; at++) mine[at] += theirs[at];
    this.spanMs = Math.max(this.spanMs, other.spanMs);
    return this;
  }

  toPoint(): HistoryPoint {
    const [errorMs, boundMs, driftPpm, rttMs, errorBoundMs] = FIGURES.map((_, index): Spread => {
      const at = SPREADS_AT + 3 * index;
      const [min, mean, max] = this.values.slice(at, at + 3).map(toThousandths);
      return { min, mean, max };
    });
    const { pass, count, spanMs } = this;
    const figures = { errorMs, boundMs, driftPpm, rttMs, errorBoundMs };
    return { atMs: Math.round(this.atMs), pass, count, spanMs, ...figures };
  }

  toBins(): RoundTripBin[] {
    return BIN_STARTS_MS.map((fromMs, index) => ({
      fromMs,
      toMs: BIN_STARTS_MS.at(index + 1) ?? null,
      count: this.values[BINS_AT + index],
    }));
  }
}

/**
 * Up to format 3, a record lacked the last figure. `now()` may have been anywhere inside the bounds,
 * so their whole width stands in for it.
 */
export const EARLY_SAMPLE_WIDTH = SAMPLE_WIDTH - 1;

export function unpackEarlySamples(bytes: Buffer, startMs: number): number[] {
  const samples = recordsOf(unpack(bytes, EARLY_SAMPLE_WIDTH, startMs), EARLY_SAMPLE_WIDTH);
  return [...samples].flatMap((sample) => [...sample, 2 * sample[1 + BOUND_AT]]);
}

export function unpackEarlySummary(bytes: Buffer, startMs: number): number[] {
  const values = unpack(bytes, SUMMARY_WIDTH - 3, startMs);
  const halfWidthsMs = values.slice(SPREADS_AT + 3 * BOUND_AT).slice(0, 3);
  return values.toSpliced(BINS_AT - 3, 0, ...halfWidthsMs.map((halfMs) => 2 * halfMs));
}

/** The wire carries microseconds and parts per billion, so further digits are only noise. */
export function toThousandths(value: number): number {
  return Math.round(value * 1000) / 1000 + 0;
}

/** Records of `width` numbers as 32-bit floats. Each begins with a time, kept from `startMs`. */
export function pack(values: number[], width: number, startMs: number): Buffer {
  const bytes = Buffer.allocUnsafe(4 * values.length);
  values.forEach((value, at) => bytes.writeFloatLE(at % width ? value : value - startMs, 4 * at));
  return bytes;
}

export function unpack(bytes: Buffer, width: number, startMs: number): number[] {
  const values: number[] = [];
  for (let at = 0; at < bytes.length / 4; at++) {
    values.push(bytes.readFloatLE(4 * at) + (at % width ? 0 : startMs));
  }
  return values;
}

export function* recordsOf(values: number[], width: number): Generator<number[]> {
  for (let at = 0; at < values.length; at += width) yield values.slice(at, at + width);
}
