/** What a sync chart draws, and the arithmetic of fitting it in. Nothing here touches the page. */

/** A null value breaks the line: nothing is known from there to the next point. */
export interface ErrorPoint {
  atMs: number;
  errorMs: number | null;
}

export interface MeasuredPoint extends ErrorPoint {
  /** The measurement is good to half of this. */
  rttMs: number;
  /** Its round trip was so slow that it says nothing about the clock. */
  isVague: boolean;
}

/** The board's claim: its true error is between the two. Nulls break the band. */
export interface BoundPoint {
  atMs: number;
  lowMs: number | null;
  highMs: number | null;
}

/** Error is the board's `now()` minus the gateway's time. Each list is in time order. */
export interface SyncHistory {
  bounds: BoundPoint[];
  measured: MeasuredPoint[];
  /** Empty unless the board is emulated. */
  truth: ErrorPoint[];
}

export interface TimeRange {
  fromMs: number;
  toMs: number;
}

/** One slow exchange may flatten the usual band to a sixth of the chart, and no further. */
const OUTLIER_RATIO = 6;
const HEADROOM = 1.12;

/** A slow exchange still counts if it proves that the error is beyond the whole width of the bounds. */
export function measuredPoint(
  atMs: number,
  errorMs: number,
  rttMs: number,
  boundMs: number,
): MeasuredPoint {
  const [doubtMs, widthMs] = [rttMs / 2, 2 * boundMs];
  const isVague = doubtMs > widthMs && Math.abs(errorMs) <= doubtMs + widthMs;
  return { atMs, errorMs, rttMs, isVague };
}

export function within<Point extends { atMs: number }>(points: Point[], range: TimeRange): Point[] {
  return points.filter(({ atMs }) => atMs >= range.fromMs && atMs <= range.toMs);
}

/** How far the error axis reaches on either side of zero. */
export function errorReachMs({ bounds, measured, truth }: SyncHistory, range: TimeRange): number {
  const sizesMs = (points: ErrorPoint[]): number[] =>
    within(points, range).map(({ errorMs }) => Math.abs(errorMs ?? 0));
  const largest = (values: number[]): number => values.reduce((a, b) => Math.max(a, b), 0);

  const bandMs = within(bounds, range)
    .map(({ lowMs, highMs }) => Math.max(Math.abs(lowMs ?? 0), Math.abs(highMs ?? 0)))
    .filter((reachMs) => reachMs > 0);
  const usualMs = bandMs.toSorted((a, b) => a - b)[bandMs.length >> 1] ?? Infinity;
  // A measurement's noise is the network's, not the clock's, so it gets less room than the band.
  const reachMs = Math.max(
    Math.min(largest(bandMs), usualMs * OUTLIER_RATIO),
    Math.min(largest(sizesMs(measured.filter(({ isVague }) => !isVague))), usualMs * 2),
    bandMs.at(-1) ?? 0,
    largest(sizesMs(truth)),
  );
  return reachMs > 0 ? reachMs * HEADROOM : 1;
}

export function nearest<Point extends { atMs: number }>(
  points: Point[],
  timeMs: number,
): Point | undefined {
  let best: Point | undefined;
  for (const point of points) {
    if (!best || Math.abs(point.atMs - timeMs) < Math.abs(best.atMs - timeMs)) best = point;
  }
  return best;
}
