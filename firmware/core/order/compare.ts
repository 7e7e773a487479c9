/** The ways to compare two stamps. None needs a clock. */
import type { Order, Stamp } from "../order-api.js";
import { NO_ERA } from "../wire.js";
import { countOf } from "./counts.js";
import { compareLists } from "./lists.js";

/**
 * An event is before another exactly when the other has heard of it. Only the earlier event's own
 * entry is read: a reboot forgets the rest, which would invert a comparison of whole vectors.
 * vectors.ts has the argument.
 */
export function compare(a: Stamp, b: Stamp): ReturnType<Order["compare"]> {
  if (knows(b, a)) return knows(a, b) ? "equal" : "before";
  return knows(a, b) ? "after" : "concurrent";
}

function knows(later: Stamp, earlier: Stamp): boolean {
  const word = ` ${earlier.node}:`;
  // An id that has no word has the empty life.
  const lives = `${later.lives ?? ""}${word},`;
  return (
    lives.indexOf(word) === lives.indexOf(`${word}${earlier.life ?? ""},`) &&
    countOf(later.vector, earlier.node) >= earlier.vector[earlier.node]
  );
}

export function compareTotal(a: Stamp, b: Stamp): -1 | 0 | 1 {
  return compareLists([a.lamport, a.node, a.life ?? ""], [b.lamport, b.node, b.life ?? ""]);
}

export function compareTime(a: Stamp, b: Stamp): ReturnType<Order["compareTime"]> {
  // A stamp with no era has no bounds.
  const isOneEra = (a.era ?? NO_ERA) === b.era;
  if (isOneEra && (a.latest as number) < (b.earliest as number)) return "before";
  return isOneEra && (b.latest as number) < (a.earliest as number) ? "after" : "unknown";
}
