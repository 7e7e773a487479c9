import type { Suspects } from "./pin-blame.js";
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
  /** For each node, its first overlap: the board that raised the pin, then those that held it. */
  readonly firstOverlaps: (Suspects | undefined)[] = [];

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
      if (this.highCount === 1) this.addOverlap(this.highIndexSum, node, atMs);
      if (this.highCount > 0) this.addOverlap(node, node, atMs);
      else this.overlapCounts[node] ??= 0;
    }
    this.isHigh[node] = isHigh;
    this.highCount += isHigh ? 1 : -1;
    this.highIndexSum += isHigh ? node : -node;
  }

  overlaps(node: number): number | null {
    return this.overlapCounts[node];
  }

  private addOverlap(node: number, raiser: number, atMs: number): void {
    this.overlapCounts[node] = (this.overlapCounts[node] ?? 0) + 1;
    this.firstOverlaps[node] ??= {
      nodes: [raiser, ...this.isHigh.flatMap((isHigh, index) => (isHigh ? index : []))],
      atMs,
      isTie: true,
    };
  }
}
