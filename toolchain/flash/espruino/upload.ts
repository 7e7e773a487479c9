/** Brings Storage from what it holds to what it should. The app must have been stopped. */
import { crc32 } from "node:zlib";
import { STORAGE, type StorageFile } from "../../install/installer.js";
import { SETTINGS_FILE } from "../../install/settings.js";
import { FlashFailure } from "../console/failure.js";
import { BOOT_FILE, UNFINISHED_FILE } from "./boot-code.js";
import { BoardError, type EspruinoConsole } from "./console.js";
import { type Inspection, readFiles, type StoredFile } from "./inspect.js";

const HEADER_BYTES = 32;
const ALIGNMENT_BYTES = 8;
/** For UNFINISHED_FILE, and then for the saved rate and counters. */
const SPARE_BYTES = 512;
const TRIES = 3;
const FULL_CURE =
  'Erase files that you no longer need (`require("Storage").list()` names them), or shrink the app.';

export interface UploadPlan {
  changed: StorageFile[];
  unchanged: StorageFile[];
  /** Modules that the app no longer uses, and boot code that would get in the way. */
  unwanted: string[];
}

/** Refuses what will not fit. */
export function planUpload(
  files: StorageFile[],
  { files: stored, freeBytes }: Inspection,
): UploadPlan {
  const unchanged = files.filter((file) => isStored(file, stored));
  const changed = files.filter((file) => !unchanged.includes(file));
  const unwanted = [...stored.keys()].filter((name) => !files.some((file) => file.name === name));
  const neededBytes = SPARE_BYTES + footprint(files.map(({ text }) => text.length));
  const roomBytes = freeBytes + footprint([...stored.values()].map(({ bytes }) => bytes));
  if (changed.length > 0 && neededBytes > roomBytes) {
    throw new FlashFailure(
      `Storage is too full: driftlock and the app need ${neededBytes} bytes, and there is room for ${roomBytes}.`,
      FULL_CURE,
    );
  }
  return { changed, unchanged, unwanted };
}

/** `beforeEach` is a statement that goes with every write. */
export async function upload(
  board: EspruinoConsole,
  { changed, unwanted }: UploadPlan,
  beforeEach: string,
  progress: (stage: string, fraction: number) => void,
): Promise<void> {
  if (changed.length + unwanted.length === 0) return;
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
          await board.evaluate(beforeEach + statement);
        }
      } catch (error) {
        if (!(error instanceof BoardError)) throw error;
        problem = error.message;
      }
      if (isStored(file, await readFiles(board, [file.name]))) return;
    }
    throw problem.includes("Unable to find or create")
      ? new FlashFailure(`Storage is too full for ${file.name}.`, FULL_CURE)
      : new FlashFailure(
          `Could not store ${file.name}: ${problem}.`,
          "Run the same command again. If it fails again, the board's flash or its power is at fault.",
        );
  }

  // Room is made first, but for the two files by which an interrupted board guards itself and rejoins.
  const stale = [...unwanted, ...changed.map(({ name }) => name)];
  await store({ name: UNFINISHED_FILE, text: "1" });
  await erase(stale.filter((name) => ![UNFINISHED_FILE, BOOT_FILE, SETTINGS_FILE].includes(name)));
  for (const file of changed) {
    await store(file);
    doneBytes += file.text.length;
  }
  await erase([UNFINISHED_FILE]);
}

function statementsFor(board: EspruinoConsole, { name, text }: StorageFile): string[] {
  return name === BOOT_FILE
    ? [`${STORAGE}.write("${name}",${JSON.stringify(text)})`]
    : board.tools.Utils.getUploadFileCode(name, text).split("\n");
}

function isStored({ name, text }: StorageFile, stored: Map<string, StoredFile>): boolean {
  const file = stored.get(name);
  return file?.bytes === text.length && file.crc === crc32(text);
}

function footprint(sizesBytes: number[]): number {
  const aligned = sizesBytes.map((bytes) => Math.ceil(bytes / ALIGNMENT_BYTES) * ALIGNMENT_BYTES);
  return aligned.reduce((sum, bytes) => sum + HEADER_BYTES + bytes, 0);
}
