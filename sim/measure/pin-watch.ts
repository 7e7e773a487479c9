import { PinSkew } from "./pin-skew.js";

/** One pin's history on all boards, as far as `pinSkew` and `pinExclusive` need it. */
export class PinWatch {
  readonly skew = new PinSkew();
  private readonly highIds = new Set<string>();
  /** For each board that has raised the pin, how often it was high together with another. */
  private readonly overlapCounts = new Map<string, number>();

  changed(nodeId: string, isHigh: boolean, atMs: number, countsForSkew: boolean): void {
    const { highIds, overlapCounts } = this;
    if (isHigh === highIds.has(nodeId)) return;
    if (countsForSkew) this.skew.edge(nodeId, isHigh, atMs);
    if (!isHigh) return void highIds.delete(nodeId);
    // Of those already high, all but a lone one have been counted.
    const [loneId] = highIds.size === 1 ? highIds : [];
    if (loneId !== undefined) overlapCounts.set(loneId, (overlapCounts.get(loneId) ?? 0) + 1);
    overlapCounts.set(nodeId, (overlapCounts.get(nodeId) ?? 0) + Math.min(highIds.size, 1));
    highIds.add(nodeId);
  }

  overlaps(nodeId: string): number | null {
    return this.overlapCounts.get(nodeId) ?? null;
  }
}
