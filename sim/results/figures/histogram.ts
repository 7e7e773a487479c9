const VALUE_MIN = 1e-4;
const BUCKETS_PER_E_FOLD = 200;
/** The last bucket holds everything above 10^9. */
const BUCKET_COUNT = 6000;

/** Percentiles of magnitudes in fixed memory. They are never too low, and at most 0.5% too high. */
export class Histogram {
  private readonly buckets = new Uint32Array(BUCKET_COUNT);
  private count = 0;
  private largest = 0;
  private sumOfSquares = 0;
  largestAtMs = 0;

  add(value: number, atMs = 0): void {
    const bucket = Math.ceil(Math.log(value / VALUE_MIN) * BUCKETS_PER_E_FOLD);
    this.buckets[Math.min(Math.max(bucket, 0), BUCKET_COUNT - 1)]++;
    this.count++;
    if (value > this.largest) this.largestAtMs = atMs;
    this.largest = Math.max(this.largest, value);
    this.sumOfSquares += value * value;
  }

  max(): number | null {
    return this.count > 0 ? this.largest : null;
  }

  rms(): number | null {
    return this.count > 0 ? Math.sqrt(this.sumOfSquares / this.count) : null;
  }

  quantile(fraction: number): number | null {
    if (this.count === 0) return null;
    let remaining = Math.ceil(fraction * this.count);
    for (let bucket = 0; bucket < BUCKET_COUNT - 1; bucket++) {
      remaining -= this.buckets[bucket];
      if (remaining > 0) continue;
      return Math.min(VALUE_MIN * Math.exp(bucket / BUCKETS_PER_E_FOLD), this.largest);
    }
    return this.largest;
  }
}
