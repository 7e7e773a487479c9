/** What `flash` installs so that a board can take updates, and the room that one needs. */
import * as layout from "../../../firmware/espruino/update/layout.js";
import { START_MOVER } from "../../install/code-first.js";
import { loadModule, UPDATER_MODULES } from "../../install/espruino-modules.js";
import type { StorageFile } from "../../install/installer.js";

/** RFC 2104's. A board keeps both blocks, since to make them would take it longer than the hash. */
const PADS = [0x36, 0x5c];

const HEADER_BYTES = 32;
const ALIGNMENT_BYTES = 8;
/** For the small files that last as long as a flash or an update, and for the saved rate and counters. */
export const SPARE_BYTES = 1024;
/** The kept part of the settings, the journal and the list of what to undo. */
const UPDATE_NOTES_BYTES = 1024;

interface Sized {
  name: string;
  bytes: number;
}

export function updaterFiles(key: string): StorageFile[] {
  const block = Buffer.alloc(layout.BLOCK_BYTES);
  block.write(key, "latin1");
  const blocks = PADS.map((pad) => String.fromCharCode(...block.map((byte) => byte ^ pad)));
  return [
    ...UPDATER_MODULES.map(({ name }) => ({ name, text: loadModule(name) })),
    { name: layout.MOVER_FILE, text: START_MOVER.join("") },
    { name: layout.KEY_FILE, text: layout.FORMAT + blocks.join("") },
  ];
}

/** The board then takes no update that was signed before it was flashed. */
export function journalFile(counter: number): StorageFile {
  return { name: layout.JOURNAL_PREFIX + counter, text: layout.FORMAT + layout.BY_FLASH };
}

/** Whether a file runs during an update, and so lies ahead of all that one replaces. */
export function runsInUpdate(name: string): boolean {
  return [".bootcde", layout.NETWORK_FILE].includes(name) || name.startsWith(layout.UPDATER_PREFIX);
}

/**
 * The most that an update takes of an inventory's `roomBytes`. First each old file is there twice. Then
 * the old and the new are there, with one more copy of whichever old file is being moved.
 */
export function roomNeededBytes(plan: Sized[], held: Sized[]): number {
  const replaced = held.filter(({ name }) => plan.some((file) => file.name === name));
  const oldSizes = replaced.map(({ bytes }) => bytes);
  const newSizes = plan.map(({ bytes }) => bytes);
  const peakBytes = Math.max(
    footprint(oldSizes),
    footprint([...newSizes, Math.max(0, ...oldSizes)]),
  );
  return peakBytes + UPDATE_NOTES_BYTES + SPARE_BYTES;
}

export function footprint(sizesBytes: number[]): number {
  const aligned = sizesBytes.map((bytes) => Math.ceil(bytes / ALIGNMENT_BYTES) * ALIGNMENT_BYTES);
  return aligned.reduce((sum, bytes) => sum + HEADER_BYTES + bytes, 0);
}
