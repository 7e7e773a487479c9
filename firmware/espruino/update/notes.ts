/** Fills in the journal, for the updater's own boot. */
import { CAUSE_BYTES_MAX } from "../../core/update/wire.js";
import { counter, noted, storage } from "./journal.js";
import { JOURNAL_BYTES, JOURNAL_PREFIX, SET } from "./layout.js";

/** The first note at a place stands. */
export function note(at: number, text = SET): void {
  if (noted(at)) return;
  storage.write(JOURNAL_PREFIX + counter, text.substr(0, CAUSE_BYTES_MAX), at, JOURNAL_BYTES);
}
