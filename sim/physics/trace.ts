/** A recording of one board and its link, by column. A row holds until the next. */
export interface Trace {
  kind: "trace";
  path: string;
  /** Rising, from 0. */
  timeMs: Float64Array;
  /** Positive is fast. */
  ratePpm: Float64Array;
  upMs: Float64Array;
  downMs: Float64Array;
  /** The longest run that it covers. Past it, as when a timer looks ahead, the last row holds. */
  durationMs: number;
}

/** The row in force at a true time. */
export function rowAt({ timeMs }: Trace, trueMs: number): number {
  let low = 0;
  let high = timeMs.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >>> 1;
    if (timeMs[middle] <= trueMs) low = middle;
    else high = middle - 1;
  }
  return low;
}
