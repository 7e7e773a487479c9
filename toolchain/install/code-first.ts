/**
 * Puts the files that run ahead of all others in Storage, where no compaction can move them.
 *
 * A compaction moves each file that lies behind an erased one. Espruino then corrects the pointers
 * into it, but not those of a loop that is running, and on an ESP chip none at all: it looks for
 * flash addresses, and they hold mapped ones. Files are laid down in order, so once the code is
 * first and nothing ahead of it is erased, an app may write, erase and compact as it likes.
 *
 * Storage cannot insert or rename. So each file in the way is copied aside and then back, to the
 * end, and a note of its name lets the next run finish a move that lost power.
 */
import {
  COPY_FILE,
  MOVING_FILE,
  NETWORK_FILE,
  UPDATER_PREFIX,
  UPDATING_FILE,
} from "../../firmware/espruino/update/layout.js";

/** The global that holds the methods below. */
export const MOVER = "driftlockMover";

/** What is read passes through RAM, since a write may move the file that it came from. */
const PIECE_BYTES = 256;
const HEADER_AND_PADDING_BYTES = 64;

const METHODS = {
  // Only `open` makes a chunk of a StorageFile, and it appends at the first that is missing.
  copy: `function (from, to, opened) {
    var s = this.storage, size = s.read(from).length;
    s.erase(to);
    if (s.getFree() < size + ${HEADER_AND_PADDING_BYTES}) s.compact();
    for (var at = 0; at < size; at += ${PIECE_BYTES}) {
      var piece = "" + s.read(from, at, ${PIECE_BYTES});
      if (opened && !at) s.open(opened, "a").write(piece);
      else s.write(to, piece, at, size);
    }
  }`,
  // A chunk's number ends its name. Any other file has the number 0.
  nameOf: `function (file) {
    return file.chunk ? file.name + String.fromCharCode(file.chunk) : file.name;
  }`,
  finishMove: `function () {
    var s = this.storage, file = s.readJSON("${MOVING_FILE}", 1);
    if (file && file.name) this.copy("${COPY_FILE}", this.nameOf(file), file.chunk && file.name);
    s.erase("${MOVING_FILE}");
    s.erase("${COPY_FILE}");
  }`,
  // What runs during an update is ahead of what that replaces. The user's own boot code comes next.
  rankOf: `function (name, code) {
    if (name == ".bootcde" || name == "${NETWORK_FILE}" || !name.indexOf("${UPDATER_PREFIX}")) return 0;
    return code.indexOf(name) >= 0 ? 1 : name.indexOf(".boot") ? 3 : 2;
  }`,
  // A header that lost power is listed, perhaps beside a whole file of its name, and cannot be moved.
  firstInTheWay: `function (code) {
    var names = this.storage.list(), least = 3, seen = [], found;
    while (names.length) {
      var name = names.pop(), rank = this.rankOf(name, code);
      if (seen.indexOf(name) >= 0 || !this.storage.read(name, 0, 1)) continue;
      seen.push(name);
      if (rank > least) found = name;
      else least = rank;
    }
    return found;
  }`,
  // Only a first chunk is listed, so it goes last: until then the file is still seen in the way.
  lastPartOf: `function (name) {
    var s = this.storage, file = { name: name.slice(0, -1), chunk: 1 };
    if (this.nameOf(file) != name || s.list(undefined, { sf: true }).indexOf(file.name) < 0) return { name: name, chunk: 0 };
    while (file.chunk < 255 && s.read(file.name + String.fromCharCode(file.chunk + 1), 0, 1)) file.chunk++;
    return file;
  }`,
  moveNext: `function (code) {
    var file = this.file;
    this.file = undefined;
    if (!file) {
      var name = this.firstInTheWay(code);
      if (name === undefined) return false;
      file = this.lastPartOf(name);
    }
    this.copy(this.nameOf(file), "${COPY_FILE}");
    file.format = 1;
    this.storage.writeJSON("${MOVING_FILE}", file);
    this.finishMove();
    if (--file.chunk > 0) this.file = file;
    return true;
  }`,
  closeGaps: `function () {
    this.storage.compact();
    if (this.storage.getStats().trashBytes) throw new Error("driftlock: Storage could not be compacted");
  }`,
};

/** Statements to run before any file is written, each short enough to be a line of a console. */
export const START_MOVER = [
  `${MOVER}={storage:require("Storage")};`,
  ...Object.entries(METHODS).map(
    ([name, source]) => `${MOVER}.${name}=${source.replace(/\n */g, "")};`,
  ),
  `${MOVER}.finishMove();`,
];

/** Ends an update that is under way, and erases the way back, which would not suit the new files. */
export const FORGET_UPDATE = `["${UPDATING_FILE}"].concat(${MOVER}.storage.list(/^driftlock\\.old/)).forEach(function(n){${MOVER}.storage.erase(n)});`;

/** An expression that moves one file or chunk, and is false once none is in the way. */
export function moveNext(codeFiles: string[]): string {
  return `${MOVER}.moveNext(${JSON.stringify(codeFiles)})`;
}

/** The last statement, after which the code is where it will stay. */
export const CLOSE_GAPS = `${MOVER}.closeGaps();`;
