/** Only a board that stops moving its pin while others go on can fill this. */
const EDGES_MAX = 200_000;

/** The edges of one direction on one pin, over all boards. */
class Edges {
  private timesMs: number[] = [];
  private trimAtLength = 1024;
  /** Each board's last edge, in its present boot. */
  readonly lastMs = new Map<string, number>();
  private readonly firstMs = new Map<string, number>();
  private readonly worstMs = new Map<string, number>();

  /** Between two of a board's edges, the other edge furthest from both is nearest the middle. */
  add(nodeId: string, atMs: number): void {
    const { timesMs } = this;
    const lastMs = this.lastMs.get(nodeId);
    timesMs.push(atMs);
    this.lastMs.set(nodeId, atMs);
    if (!this.firstMs.has(nodeId)) this.firstMs.set(nodeId, atMs);
    if (lastMs !== undefined) {
      const middle = firstAtOrAfter(timesMs, (lastMs + atMs) / 2);
      const skewMs = Math.max(atMs - timesMs[middle], (timesMs[middle - 1] ?? lastMs) - lastMs);
      this.worstMs.set(nodeId, Math.max(this.worstMs.get(nodeId) ?? 0, skewMs));
    }
    if (timesMs.length < this.trimAtLength) return;
    const needed = firstAtOrAfter(timesMs, Math.min(...this.lastMs.values()));
    this.timesMs = timesMs.slice(needed).slice(-EDGES_MAX);
    this.trimAtLength = 2 * this.timesMs.length + 1024;
  }

  skewMs(nodeId: string): number | undefined {
    const ownMs = this.firstMs.get(nodeId);
    if (ownMs === undefined || this.firstMs.size < 2) return undefined;
    // A board with one edge has no span to compare within, so first edges are compared instead.
    return (
      this.worstMs.get(nodeId) ??
      Math.max(...Array.from(this.firstMs.values(), (atMs) => Math.abs(atMs - ownMs)))
    );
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
  private readonly directions = [new Edges(), new Edges()];

  edge(nodeId: string, isRising: boolean, atMs: number): void {
    this.directions[Number(isRising)].add(nodeId, atMs);
  }

  stopped(nodeId: string): void {
    for (const edges of this.directions) edges.lastMs.delete(nodeId);
  }

  skewMs(nodeId: string): number | null {
    const skewsMs = this.directions.flatMap((edges) => edges.skewMs(nodeId) ?? []);
    return skewsMs.length > 0 ? Math.max(...skewsMs) : null;
  }
}
