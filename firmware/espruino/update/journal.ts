/** What has become of the highest counter that this board has taken. See layout.ts. */
import * as wire from "../../core/update/wire.js";
import * as layout from "./layout.js";

const ERASED = "\xff";
const storage = require("Storage");

export function journalNames(): string[] {
  return storage.list(/^driftlock\.u\d+$/);
}

function readCounter(): number {
  let highest = 0;
  for (const name of journalNames()) {
    // A header that was cut short is listed, and cannot be read.
    if (storage.read(name, 0, 1))
      highest = Math.max(highest, +name.substr(layout.JOURNAL_PREFIX.length));
  }
  return highest;
}

/** The module is loaded afresh for each message, and a new journal is followed by a restart. */
export const counter = readCounter();

/** The text at a place, or "" if it has not been filled in. */
export function noted(at: number, length = 1): string {
  const text = storage.read(layout.JOURNAL_PREFIX + counter, at, length) || "";
  const end = text.indexOf(ERASED);
  return end < 0 ? text : text.substr(0, end);
}

/** The first note at a place stands. */
export function note(at: number, text = "x"): void {
  if (!noted(at)) storage.write(layout.JOURNAL_PREFIX + counter, text, at, layout.JOURNAL_BYTES);
}

export function noteCause(cause: string): void {
  note(layout.CAUSE_AT, cause.substr(0, wire.CAUSE_BYTES_MAX));
}

/** The fields of a STATUS. */
export function status(isReceiving?: boolean): string {
  const kind = noted(layout.KIND_AT);
  let cause = noted(layout.CAUSE_AT, wire.CAUSE_BYTES_MAX);
  let phase = wire.FAILED;
  if (isReceiving) phase = wire.RECEIVING;
  else if (kind === layout.BY_FLASH) phase = wire.FLASHED;
  else if (noted(layout.KEPT_AT) && !cause) phase = wire.KEPT;
  else if (storage.read(layout.UPDATING_FILE))
    phase = noted(layout.TRIED_AT) && !cause ? wire.ON_TRIAL : wire.WORKING;
  else if (kind !== wire.BEGIN && noted(layout.ENTERED_AT)) phase = wire.UNDONE;
  else cause = cause || wire.INTERRUPTED;
  return `${counter},${phase},${cause}`;
}
