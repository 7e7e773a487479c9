import type { EdgeList, Mismatch } from "./pin-blame.js";

/** Only a board that stops moving its pin while others go on can fill this. */
const EDGES_MAX = 200_000;

/** Hears of each comparison, and of the moment midway between its two edges. */
type SkewListener = (skewMs: number, atMs: number) => void;

/** The edges of one direction on one pin, over all boards. */
class Edges {
  /** Trimming makes a new list, so that a mismatch keeps the edges around it. */
  private edges: EdgeList = { timesMs: [], nodes: [] };
  private trimAtLength = 1024;
  /** Each board's last edge in its present boot, or Infinity. */
  readonly lastMs: Float64Array;
  readonly firstMs = new Map<number, number>();
  /** Undefined until a board has had two edges in one boot. */
  private readonly worst: (Mismatch | undefined)[];

  constructor(
    nodeCount: number,
    private readonly onSkew?: SkewListener,
  ) {
    this.lastMs = new Float64Array(nodeCount).fill(Infinity);
    this.worst = Array(nodeCount).fill(undefined);
  }

  /** Between two of a board's edges, the other edge furthest from both is nearest the middle. */
  add(node: number, atMs: number): void {
    const { timesMs, nodes } = this.edges;
    const lastMs = this.lastMs[node];
    timesMs.push(atMs);
    nodes.push(node);
    this.lastMs[node] = atMs;
    if (lastMs < Infinity) {
      const middle = firstAtOrAfter(timesMs, (lastMs + atMs) / 2);
      const beforeMs = middle > 0 ? timesMs[middle - 1] : lastMs;
      if (atMs - timesMs[middle] >= beforeMs - lastMs) {
        this.compare(node, timesMs[middle], atMs, atMs - lastMs);
      } else this.compare(node, beforeMs, lastMs, atMs - lastMs);
    } else if (!this.firstMs.has(node)) this.firstMs.set(node, atMs);
    if (timesMs.length < this.trimAtLength) return;
    const needed = firstAtOrAfter(timesMs, Math.min(...this.lastMs));
    const from = Math.max(needed, timesMs.length - EDGES_MAX);
    this.edges = { timesMs: timesMs.slice(from), nodes: nodes.slice(from) };
    this.trimAtLength = 2 * this.edges.timesMs.length + 1024;
  }

  worstOf(node: number): Mismatch | undefined {
    const ownMs = this.firstMs.get(node);
    if (ownMs === undefined || this.firstMs.size < 2) return undefined;
    if (this.worst[node]) return this.worst[node];
    // A board with one edge has no span to compare within, so first edges are compared instead.
    const edges = { timesMs: [...this.firstMs.values()], nodes: [...this.firstMs.keys()] };
    const [firstMs, lastMs] = [Math.min(...edges.timesMs), Math.max(...edges.timesMs)];
    const otherMs = lastMs - ownMs > ownMs - firstMs ? lastMs : firstMs;
    return { node, skewMs: Math.abs(otherMs - ownMs), otherMs, ownMs, spanMs: Infinity, edges };
  }

  private compare(node: number, otherMs: number, ownMs: number, spanMs: number): void {
    const skewMs = Math.abs(otherMs - ownMs);
    this.onSkew?.(skewMs, (otherMs + ownMs) / 2);
    if (skewMs <= (this.worst[node]?.skewMs ?? -1)) return;
    this.worst[node] = { node, skewMs, otherMs, ownMs, spanMs, edges: this.edges };
  }
}

function firstAtOrAfter(timesMs: number[], atMs: number): number {
  let low = 0;
  let high = timesMs.length - 1;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (timesMs[middle] < atMs) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * A board's skew is the furthest that another board's edge lies from its own nearest edge of the
 * same direction. Edges from before it began to move the pin, or while it was off, do not count.
 */
export class PinSkew {
  private readonly directions: Edges[];

  constructor(nodeCount: number, onSkew?: SkewListener) {
    this.directions = [new Edges(nodeCount, onSkew), new Edges(nodeCount, onSkew)];
  }

  edge(node: number, isRising: boolean, atMs: number): void {
    this.directions[isRising ? 1 : 0].add(node, atMs);
  }

  stopped(node: number): void {
    for (const edges of this.directions) edges.lastMs[node] = Infinity;
  }

  hasMoved(node: number): boolean {
    return this.directions.some(({ firstMs }) => firstMs.has(node));
  }

  skewMs(node: number): number | null {
    return this.mismatches(node)[0]?.skewMs ?? null;
  }

  /** Its worst in each direction, worst first. */
  mismatches(node: number): Mismatch[] {
    return this.directions
      .flatMap((edges) => edges.worstOf(node) ?? [])
      .sort((a, b) => b.skewMs - a.skewMs);
  }
}
