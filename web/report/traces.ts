/** The arithmetic of pins' traces. Nothing here touches the page. */
import type { PinTrace } from "../../sim/results/report/pin-recorder.js";

export interface Trace {
  node: string;
  pin: string;
  /** When each level begins. */
  timesMs: number[];
  /** Null stands for edges that were not kept. */
  levels: (number | null)[];
}

export interface Edge {
  trace: Trace;
  atMs: number;
  isRising: boolean;
}

/** An edge beside the same edge of the other boards. */
export interface Lag extends Edge {
  /** Their median. */
  othersMs: number;
}

export function decode({ node, pin, lengthsUs, levels }: PinTrace): Trace {
  let reachedUs = 0;
  const timesMs = lengthsUs.map((lengthUs) => ((reachedUs += lengthUs) - lengthUs) / 1000);
  return { node, pin, timesMs, levels };
}

/** The place of the level that holds at a moment. */
export function placeAt({ timesMs }: Trace, atMs: number): number {
  let [low, high] = [0, timesMs.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >>> 1;
    if (timesMs[middle] <= atMs) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** Among the two edges on either side. */
export function nearestEdge(trace: Trace, atMs: number, wanted?: boolean): Edge | undefined {
  const { timesMs, levels } = trace;
  const place = placeAt(trace, atMs);
  const edges = [place - 1, place, place + 1, place + 2].flatMap((at) => {
    const [from, to] = [levels[at - 1] ?? null, levels[at] ?? null];
    if (from === null || to === null || from >= 0.5 === to >= 0.5) return [];
    const isRising = to >= 0.5;
    return isRising === (wanted ?? isRising) ? { trace, atMs: timesMs[at], isRising } : [];
  });
  return nearestOf(edges, atMs);
}

export function nearestOf(edges: Edge[], atMs: number): Edge | undefined {
  return edges.toSorted((a, b) => Math.abs(a.atMs - atMs) - Math.abs(b.atMs - atMs))[0];
}

export function lagOf(edge: Edge, traces: Trace[]): Lag | undefined {
  const timesMs = traces
    .filter((other) => other !== edge.trace && other.pin === edge.trace.pin)
    .flatMap((other) => nearestEdge(other, edge.atMs, edge.isRising)?.atMs ?? [])
    .sort((a, b) => a - b);
  return timesMs.length > 0 ? { ...edge, othersMs: timesMs[timesMs.length >> 1] } : undefined;
}
