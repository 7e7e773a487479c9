/**
 * The updater's work on Storage. Each job is a list of steps, and may be cut short at any write and
 * begun again. Only the updater's own code is running, so anything else may move.
 */
import { isAppCode } from "./app-files.js";
import { storage } from "./journal.js";
import * as layout from "./layout.js";
import { note } from "./notes.js";

/** It runs again for as long as it returns true. */
export type Step = () => unknown;

/** Each name, and whether there was such a file. */
type Undo = [string, boolean][];

/** For the headers of a copy and of the note of its move. */
const OVERHEAD_BYTES = 256;

/** It also finishes a move that lost power. */
export function loadMover(): void {
  global.eval(storage.read(layout.MOVER_FILE) as string);
}

function sizeOf(name: string): number {
  return (storage.read(name) || "").length;
}

function readUndo(): Undo {
  return (storage.readJSON(layout.UNDO_FILE, true) as Undo | undefined) || [];
}

/** The list goes first, so that it never names a copy that has gone. */
export function dropWayBack(): void {
  storage.erase(layout.UNDO_FILE);
  for (const name of storage.list(/^driftlock\.old/)) storage.erase(name);
}

/** Copies these files aside, and then erases them. */
export function setAside(names: string[]): Step[] {
  const undo: Undo = names.map((name) => [name, sizeOf(name) > 0]);
  let index = 0;
  return [
    () => {
      note(layout.CLEARED_AT);
      dropWayBack();
      storage.compact();
    },
    () => {
      if (index >= undo.length) return;
      if (undo[index][1]) global.driftlockMover.copy(names[index], layout.UNDO_FILE + index);
      return ++index < undo.length;
    },
    () => {
      storage.write(layout.UNDO_FILE, JSON.stringify(undo));
      note(layout.TOUCHED_AT);
      for (const name of names) storage.erase(name);
      // Now, so that no chunk starts a compaction from deep in the stack.
      storage.compact();
    },
  ];
}

/** A copy is erased only once it is back, so a name with no copy left has its old file. */
export function bringBack(): Step[] {
  const undo = readUndo();
  let index = 0;
  return [
    () => {
      storage.erase(layout.RESERVE_FILE);
      undo.forEach((file, at) => {
        if (!file[1] || sizeOf(layout.UNDO_FILE + at)) storage.erase(file[0]);
      });
    },
    () => {
      const copy = layout.UNDO_FILE + index;
      if (index >= undo.length) return;
      if (sizeOf(copy)) global.driftlockMover.copy(copy, undo[index][0]);
      storage.erase(copy);
      return ++index < undo.length;
    },
    dropWayBack,
  ];
}

export function putCodeFirst(): unknown {
  return global.driftlockMover.moveNext(storage.list(/^driftlock/).filter(isAppCode));
}

/**
 * The new app may fill Storage. The way back then has the room of the new files and of this one, and
 * needs that of a second copy of the largest file that it moves.
 */
export function reserveWayBack(): void {
  storage.erase(layout.RESERVE_FILE);
  storage.compact();
  let bytes = 0;
  for (const name of storage.list()) {
    if (!isAppCode(name) && name.indexOf(layout.UPDATER_PREFIX))
      bytes = Math.max(bytes, sizeOf(name));
  }
  for (const file of readUndo()) bytes -= sizeOf(file[0]);
  storage.write(layout.RESERVE_FILE, layout.FORMAT, 0, Math.max(bytes, 0) + OVERHEAD_BYTES);
}
