/** NaN when there are no values. */
export function quantile(values: number[], fraction: number): number {
  return values.toSorted((a, b) => a - b)[Math.round(fraction * (values.length - 1))] ?? NaN;
}

export function median(values: number[]): number {
  return quantile(values, 0.5);
}
