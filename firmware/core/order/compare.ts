/** The ways to compare two stamps. None needs a clock. */
import type { Hybrid, Order, Stamp } from "../order-api.js";
import { countOf } from "./counts.js";

/**
 * An event is before another exactly when the other has heard of it. Only the earlier event's own
 * entry is read: a reboot forgets the rest, which would invert a comparison of whole vectors.
 */
export function compare(a: Stamp, b: Stamp): ReturnType<Order["compare"]> {
  const bKnowsA = countOf(b.vector, a.node) >= a.vector[a.node];
  const aKnowsB = countOf(a.vector, b.node) >= b.vector[b.node];
  return bKnowsA ? (aKnowsB ? "equal" : "before") : aKnowsB ? "after" : "concurrent";
}

export function compareTotal(a: Stamp, b: Stamp): -1 | 0 | 1 {
  return compareLists([a.lamport, a.node], [b.lamport, b.node]);
}

export function compareTime(a: Stamp, b: Stamp): ReturnType<Order["compareTime"]> {
  return endsBefore(a, b) ? "before" : endsBefore(b, a) ? "after" : "unknown";
}

function endsBefore(a: Stamp, b: Stamp): boolean {
  return a.era === b.era && (a.latest ?? 0) < (b.earliest ?? 0);
}

export function compareLists<List extends Hybrid | [number, string]>(a: List, b: List): -1 | 0 | 1 {
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return a[i] < b[i] ? -1 : 1;
  return 0;
}
