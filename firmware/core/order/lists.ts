import type { Hybrid } from "../order-api.js";

/** A count, and a name to break ties the same way on every platform. */
export type Ranked = [count: number, name: string];

/** Reads three places, whatever length a list from outside claims. */
export function compareLists<List extends Hybrid | Ranked>(a: List, b: List): -1 | 0 | 1 {
  for (let i = 0; i < 3; i++) if (a[i] !== b[i]) return a[i] < b[i] ? -1 : 1;
  return 0;
}
