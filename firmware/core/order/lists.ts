import { HYBRID_LENGTH } from "./wire.js";

/** A count, and a name to break ties the same way on every platform. */
export type Ranked = [count: number, name: string];
export const RANKED_COUNT = 0;
export const RANKED_NAME = 1;

/** Reads no further than a hybrid stamp goes, whatever length a list from outside claims. */
export function compareLists<List extends (number | string)[]>(a: List, b: List): -1 | 0 | 1 {
  for (let i = 0; i < HYBRID_LENGTH; i++) if (a[i] !== b[i]) return a[i] < b[i] ? -1 : 1;
  return 0;
}
