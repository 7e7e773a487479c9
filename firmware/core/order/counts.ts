/** Records of counts by name: vectors, and the last message on each topic. */
import { compareLists, type Ranked, RANKED_NAME } from "./lists.js";
import type { OrderPort } from "./port.js";

export type Counts = Record<string, number>;

/** 0 for a name that is absent, even one such as `constructor` that every object inherits. */
export function countOf(counts: Counts, name: string): number {
  return typeof counts[name] === "number" ? counts[name] : 0;
}

/** Raises each count of `into` to that of `from`, and returns `into`. */
export function mergeCounts(into: Counts, from?: Counts): Counts {
  if (from) for (const name in from) into[name] = Math.max(countOf(into, name), from[name]);
  return into;
}

/** Drops the lowest counts, which are the oldest messages, until the rest fit in `bytesMax`. */
export function keepLatest(port: OrderPort, counts: Counts, bytesMax: number): void {
  while (port.toJson(counts).length > bytesMax) {
    let lowest = [Infinity] as unknown as Ranked;
    for (const name in counts) {
      if (compareLists([counts[name], name], lowest) < 0) lowest = [counts[name], name];
    }
    port.remove(counts, lowest[RANKED_NAME]);
  }
}
