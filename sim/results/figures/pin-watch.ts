import { PinSkew } from "./pin-skew.js";

/** One pin's history, as far as `pinSkew` and `pinExclusive` need it. Nodes are given by index. */
export class PinWatch {
  readonly skew: PinSkew;
  private readonly isHigh: boolean[];
  private highCount = 0;
  /** While just one node is high, this is its index. */
  private highIndexSum = 0;
  /** For each node that has raised the pin, how often it was high together with another. */
  private readonly overlapCounts: (number | null)[];

  constructor(nodeCount: number) {
    this.skew = new PinSkew(nodeCount);
    this.isHigh = Array(nodeCount).fill(false);
    this.overlapCounts = Array(nodeCount).fill(null);
  }

  changed(node: number, isHigh: boolean, atMs: number, countsForSkew: boolean): void {
    if (isHigh === this.isHigh[node]) return;
    if (countsForSkew) this.skew.edge(node, isHigh, atMs);
    if (isHigh) {
      // Of those already high, all but a lone one have been counted.
      if (this.highCount === 1) this.addOverlaps(this.highIndexSum, 1);
      this.addOverlaps(node, Math.min(this.highCount, 1));
    }
    this.isHigh[node] = isHigh;
    this.highCount += isHigh ? 1 : -1;
    this.highIndexSum += isHigh ? node : -node;
  }

  overlaps(node: number): number | null {
    return this.overlapCounts[node];
  }

  private addOverlaps(node: number, count: number): void {
    this.overlapCounts[node] = (this.overlapCounts[node] ?? 0) + count;
  }
}
