import type { Values } from "../values/port.js";

/** A text's size or, if its work is nearer to the limit on that, the same share of `sizeMax`. */
export function weightOf(values: Values, text: string, sizeMax: number, workMax: number): number {
  return Math.max(values.sizeOf(text), Math.floor((values.workOf(text) * sizeMax) / workMax));
}
