/** Brings Storage from what it holds to what it should. The app must have been stopped. */
import { crc32 } from "node:zlib";
import { KEY_FILE, UPDATING_FILE } from "../../../firmware/espruino/update/layout.js";
import { CLOSE_GAPS, FORGET_UPDATE, moveNext, START_MOVER } from "../../install/code-first.js";
import { STORAGE, type StorageFile } from "../../install/installer.js";
import { SETTINGS_FILE } from "../../install/settings.js";
import { FlashFailure } from "../console/failure.js";
import { BOOT_FILE, SAVED_WIFI_FILE, UNFINISHED_FILE, WIFI_LENT_FILE } from "./boot-code.js";
import { BoardError, type EspruinoConsole } from "./console.js";
import { type Inspection, readFiles, type StoredFile } from "./inspect.js";
import { footprint, journalFile, runsInUpdate, SPARE_BYTES } from "./updater-files.js";

/** A move may have to compact all of Storage. */
const MOVE_MS = 60_000;
const TRIES = 3;
const FULL_CURE =
  'Erase files that you no longer need (`require("Storage").list()` names them), or shrink the app.';

export class StorageFull extends FlashFailure {
  constructor(cause: string) {
    super(cause, FULL_CURE);
  }
}

export interface UploadPlan {
  changed: StorageFile[];
  unchanged: StorageFile[];
  /** Modules that the app no longer uses, and boot code that would get in the way. */
  unwanted: string[];
  /** It stays until the boot code has taken over from it. */
  guardFile: string | null;
}

/** Refuses what will not fit. */
export function planUpload(
  files: StorageFile[],
  { files: stored, freeBytes, guardFile, largestOther }: Inspection,
): UploadPlan {
  const unwanted = [...stored.keys()].filter((name) => !files.some((file) => file.name === name));
  const neededBytes = SPARE_BYTES + footprint(files.map(({ text }) => text.length));
  const roomBytes = freeBytes + footprint([...stored.values()].map(({ bytes }) => bytes));
  const same = files.filter((file) => isStored(file, stored));
  // Code that stays must be moved behind a new updater, by way of a copy.
  const isReordered = files.some((file) => runsInUpdate(file.name) && !same.includes(file));
  const moveBytes = footprint([Math.max(0, ...same.map(({ text }) => text.length))]);
  const cannotMove = isReordered && neededBytes + moveBytes > roomBytes;
  // An update that is under way may change any file before the board is stopped.
  const unchanged = cannotMove || stored.has(UPDATING_FILE) ? [] : same;
  const changed = files.filter((file) => !unchanged.includes(file));
  if (changed.length > 0 && neededBytes > roomBytes) {
    throw new StorageFull(
      `Storage is too full: driftlock and the app need ${neededBytes} bytes, and there is room for ${roomBytes}.`,
    );
  }
  const settingsBytes = files.find(({ name }) => name === SETTINGS_FILE)?.text.length ?? 0;
  const copyBytes = footprint([Math.max(largestOther.bytes, settingsBytes)]);
  if (changed.length > 0 && neededBytes + copyBytes > roomBytes) {
    const name = largestOther.bytes > settingsBytes ? largestOther.name : SETTINGS_FILE;
    throw new StorageFull(
      `Storage is too full to move ${JSON.stringify(name.replace(/[^ -~]/g, ""))} behind the code: that takes ${copyBytes} bytes, and there is room for ${roomBytes - neededBytes}.`,
    );
  }
  return { changed, unchanged, unwanted, guardFile };
}

export async function upload(
  board: EspruinoConsole,
  { changed, unchanged, unwanted, guardFile }: UploadPlan,
  progress: (stage: string, fraction: number) => void,
  updateCounter?: number,
): Promise<void> {
  const erase = (names: string[]): Promise<void> =>
    board.evaluate(`${JSON.stringify(names)}.forEach(function(n){${STORAGE}.erase(n)})`);
  const totalBytes = changed.reduce((sum, { text }) => sum + text.length, 0);
  let doneBytes = 0;

  async function store(file: StorageFile): Promise<void> {
    const statements = statementsFor(board, file);
    let problem = "its CRC differs";
    for (let tries = 0; tries < TRIES; tries++) {
      try {
        for (const [index, statement] of statements.entries()) {
          const sentBytes = doneBytes + (file.text.length * index) / statements.length;
          progress(`writing ${file.name}`, sentBytes / Math.max(totalBytes, 1));
          await board.evaluate(statement);
        }
      } catch (error) {
        if (!(error instanceof BoardError)) throw error;
        problem = error.message;
      }
      if (isStored(file, await readFiles(board, [file.name]))) return;
    }
    throw problem.includes("Unable to find or create")
      ? new StorageFull(`Storage is too full for ${file.name}.`)
      : new FlashFailure(
          `Could not store ${file.name}: ${problem}.`,
          "Run the same command again. If it fails again, the board's flash or its power is at fault.",
        );
  }

  // The value of each is dropped, since a function is no JSON.
  for (const statement of START_MOVER) await board.evaluate(`${statement}0`, MOVE_MS);
  // Room is made first, but for the files by which an interrupted board guards itself and rejoins.
  const stale = [...unwanted, ...changed.map(({ name }) => name)];
  const kept = [UNFINISHED_FILE, BOOT_FILE, SETTINGS_FILE, guardFile];
  await store({ name: UNFINISHED_FILE, text: "1" });
  await board.evaluate(`${FORGET_UPDATE}0`);
  await erase(stale.filter((name) => !kept.includes(name)));
  if (updateCounter !== undefined) {
    const journal = journalFile(updateCounter);
    await store(journal);
    await board.evaluate(
      `${STORAGE}.list(/^driftlock\\.u\\d+$/).forEach(function(n){if(n!="${journal.name}")${STORAGE}.erase(n)})`,
    );
  }
  for (const file of changed) {
    await store(file);
    doneBytes += file.text.length;
  }
  await board.evaluate(
    `if(${STORAGE}.read("${WIFI_LENT_FILE}"))${STORAGE}.erase("${SAVED_WIFI_FILE}")`,
  );
  await erase([WIFI_LENT_FILE, ...(guardFile ? [guardFile] : [])]);

  progress("putting the code first", 1);
  const names = [...changed, ...unchanged].map(({ name }) => name);
  const step = moveNext(names.filter((name) => name !== SETTINGS_FILE && name !== KEY_FILE));
  while (await board.evaluate<boolean>(step, MOVE_MS));
  await board.evaluate(CLOSE_GAPS, MOVE_MS);
  await erase([UNFINISHED_FILE]);
}

function statementsFor(board: EspruinoConsole, { name, text }: StorageFile): string[] {
  return name === BOOT_FILE
    ? [`${STORAGE}.write("${name}",${JSON.stringify(text)})`]
    : board.tools.Utils.getUploadFileCode(name, text).split("\n");
}

export function isStored({ name, text }: StorageFile, stored: Map<string, StoredFile>): boolean {
  const file = stored.get(name);
  return file?.bytes === text.length && file.crc === crc32(text);
}
