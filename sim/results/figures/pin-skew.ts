/** Only a board that stops moving its pin while others go on can fill this. */
const EDGES_MAX = 200_000;

/** The edges of one direction on one pin, over all boards. */
class Edges {
  private timesMs: number[] = [];
  private trimAtLength = 1024;
  /** Each board's last edge in its present boot, or Infinity. */
  readonly lastMs: Float64Array;
  private readonly firstMs = new Map<number, number>();
  /** -Infinity until a board has had two edges in one boot. */
  private readonly worstMs: Float64Array;

  constructor(nodeCount: number) {
    this.lastMs = new Float64Array(nodeCount).fill(Infinity);
    this.worstMs = new Float64Array(nodeCount).fill(-Infinity);
  }

  /** Between two of a board's edges, the other edge furthest from both is nearest the middle. */
  add(node: number, atMs: number): void {
    const { timesMs, worstMs } = this;
    const lastMs = this.lastMs[node];
    timesMs.push(atMs);
    this.lastMs[node] = atMs;
    if (lastMs < Infinity) {
      const middle = firstAtOrAfter(timesMs, (lastMs + atMs) / 2);
      const beforeMs = middle > 0 ? timesMs[middle - 1] : lastMs;
      worstMs[node] = Math.max(worstMs[node], atMs - timesMs[middle], beforeMs - lastMs);
    } else if (!this.firstMs.has(node)) this.firstMs.set(node, atMs);
    if (timesMs.length < this.trimAtLength) return;
    const needed = firstAtOrAfter(timesMs, Math.min(...this.lastMs));
    this.timesMs = timesMs.slice(needed).slice(-EDGES_MAX);
    this.trimAtLength = 2 * this.timesMs.length + 1024;
  }

  skewMs(node: number): number | undefined {
    const ownMs = this.firstMs.get(node);
    if (ownMs === undefined || this.firstMs.size < 2) return undefined;
    if (this.worstMs[node] > -Infinity) return this.worstMs[node];
    // A board with one edge has no span to compare within, so first edges are compared instead.
    return Math.max(...Array.from(this.firstMs.values(), (atMs) => Math.abs(atMs - ownMs)));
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

  constructor(nodeCount: number) {
    this.directions = [new Edges(nodeCount), new Edges(nodeCount)];
  }

  edge(node: number, isRising: boolean, atMs: number): void {
    this.directions[isRising ? 1 : 0].add(node, atMs);
  }

  stopped(node: number): void {
    for (const edges of this.directions) edges.lastMs[node] = Infinity;
  }

  skewMs(node: number): number | null {
    const skewsMs = this.directions.flatMap((edges) => edges.skewMs(node) ?? []);
    return skewsMs.length > 0 ? Math.max(...skewsMs) : null;
  }
}
