/** A number, or `[low, high]` to draw one from. */
export type Range = number | [low: number, high: number];

const UINT32_COUNT = 2 ** 32;
const GOLDEN_RATIO_32 = 0x9e3779b9;

/** Scrambles 32 bits, one to one. */
function mix(bits: number): number {
  bits = Math.imul(bits ^ (bits >>> 16), 0x21f0aaad);
  bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
  return bits ^ (bits >>> 15);
}

/** A seeded stream. Each draw is a hash of the stream's 64-bit key and the draw's position. */
export class Random {
  private position = 0;

  private constructor(
    private readonly keyHigh: number,
    private readonly keyLow: number,
  ) {}

  static fromSeed(seed: number): Random {
    return new Random(1, 2).fork(String(seed));
  }

  /** An independent stream. It depends on the name alone, not on what has been drawn or forked. */
  fork(name: string): Random {
    let high = mix(this.keyHigh + name.length);
    let low = this.keyLow;
    for (let index = 0; index < name.length; index++) {
      low = mix(low + high + name.charCodeAt(index));
      high = mix(high + low + GOLDEN_RATIO_32);
    }
    return new Random(high, low);
  }

  /** The draw at any position, in [0, 1). The stream does not move. */
  at(position: number): number {
    const bits = mix(mix(Math.imul(position, GOLDEN_RATIO_32) ^ this.keyLow) + this.keyHigh);
    return (bits >>> 0) / UINT32_COUNT;
  }

  /** Uniform in [0, 1). */
  next(): number {
    return this.at(this.position++);
  }

  between(low: number, high: number): number {
    return low + (high - low) * this.next();
  }

  /** A whole number from 0 to `count - 1`. */
  below(count: number): number {
    return Math.floor(this.next() * count);
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  /** A fixed number takes a draw too, so that pinning one value shifts no other. */
  draw(range: Range): number {
    return this.between(...endsOf(range));
  }

  exponential(mean: number): number {
    return -mean * Math.log(1 - this.next());
  }

  /** Mean 0, standard deviation 1. */
  normal(): number {
    return Math.sqrt(this.exponential(2)) * Math.cos(2 * Math.PI * this.next());
  }

  logNormal(median: number, sigma: number): number {
    return median * Math.exp(sigma * this.normal());
  }
}

export function endsOf(range: Range): [low: number, high: number] {
  return typeof range === "number" ? [range, range] : range;
}
