/** The highest counter that this board has taken, and its journal. See layout.ts. */
import { ERASED, JOURNAL_PREFIX } from "./layout.js";

export const storage = require("Storage");

/** A new journal is followed by a restart, so it holds for as long as its module does. */
export let counter = 0;
for (const name of storage.list(/^driftlock\.u\d+$/)) {
  // A header that was cut short is listed, and cannot be read.
  if (storage.read(name, 0, 1)) counter = Math.max(counter, +name.substr(JOURNAL_PREFIX.length));
}

/** The text at a place, or "" if it has not been filled in. */
export function noted(at: number, length?: number): string {
  const text = storage.read(JOURNAL_PREFIX + counter, at, length || 1) || "";
  const end = text.indexOf(ERASED);
  return end < 0 ? text : text.substr(0, end);
}
