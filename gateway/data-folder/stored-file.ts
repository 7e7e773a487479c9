/** Small JSON files in the data folder. But for `overwriteStored`, each is written whole or not at all. */
import { randomUUID } from "node:crypto";
import {
  closeSync,
  existsSync,
  fsyncSync,
  lchownSync,
  linkSync,
  mkdirSync,
  openSync,
  readFileSync,
  rmSync,
  statSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { z } from "zod";
import { SECRET_NAME } from "./names.js";

const FORMAT = 1;
const VERSIONED = z.looseObject({ format: z.int() });

/** The file is not what any version writes. */
export class DamageError extends Error {}

/** Undefined if there is no such file. A damaged one throws, and is left as it is. */
export function readStored<Content>(path: string, schema: z.ZodType<Content>): Content | undefined {
  const text = unlessCode("ENOENT", () => readFileSync(path, "utf8"));
  if (text === undefined) return undefined;
  const stored = parseOrBlame(path, () => VERSIONED.parse(JSON.parse(text)));
  if (stored.format !== FORMAT) {
    throw new Error(`${path} has format ${stored.format}, and this version reads format ${FORMAT}`);
  }
  return parseOrBlame(path, () => schema.parse(stored));
}

/** Creates the file durably, for its owner only. False if another process got there first. */
export function createStored(path: string, content: object): boolean {
  makeFolder(dirname(path));
  const draftPath = `${path}.${randomUUID()}.tmp`;
  try {
    writeFileSync(draftPath, textOf(content), { mode: 0o600, flush: true });
    giveToFolderOwner(draftPath);
    return linkStored(draftPath, path);
  } finally {
    rmSync(draftPath, { force: true });
  }
}

/** Durably gives a file a second name. False if that is taken, or the file has gone. */
export function linkStored(oldPath: string, path: string): boolean {
  // Unlike a rename, a link never replaces what is there.
  const link = (): boolean => changeEntry(path, "EEXIST", () => linkSync(oldPath, path));
  return unlessCode("ENOENT", link) ?? false;
}

/** A power cut leaves the old content or the new. The thread does not wait for the disk. */
export async function replaceStored(path: string, content: object): Promise<void> {
  const draftPath = `${path}.${randomUUID()}.tmp`;
  try {
    await writeFile(draftPath, textOf(content), { mode: 0o600, flush: true });
    giveToFolderOwner(draftPath);
    await rename(draftPath, path);
  } finally {
    await rm(draftPath, { force: true });
  }
}

/** Needs no space while the content fits the file's blocks, but a power cut may damage it. */
export function overwriteStored(path: string, content: object): Promise<void> {
  return writeFile(path, textOf(content).padEnd(statSync(path).size), { flag: "r+", flush: true });
}

/** Whether the file has just this content. */
export async function isStored(path: string, content: object): Promise<boolean> {
  return (await readFile(path, "utf8").catch(() => "")) === textOf(content);
}

/** Every process that races to make the file gets the winner's content. */
export function readOrCreateStored<Content extends object>(
  path: string,
  schema: z.ZodType<Content>,
  make: () => Content,
): Content {
  const found = readStored(path, schema);
  if (found !== undefined) return found;
  const made = make();
  const stored = createStored(path, made) ? made : readStored(path, schema);
  if (stored === undefined) throw new Error(`${path} exists but leads to no file`);
  return stored;
}

/** False if there was no such file. */
export function removeStored(path: string): boolean {
  return changeEntry(path, "ENOENT", () => unlinkSync(path));
}

export function makeFolder(path: string): void {
  const firstMade = mkdirSync(resolve(path), { recursive: true, mode: 0o700 });
  if (firstMade === undefined) return;
  if (existsSync(join(dirname(firstMade), SECRET_NAME))) giveToFolderOwner(firstMade);
  for (let made = resolve(path); made.length >= firstMade.length; made = dirname(made)) {
    flushFolder(dirname(made));
  }
}

/** What a command makes under `sudo` would otherwise be closed to the gateway's own user. */
function giveToFolderOwner(path: string): void {
  if (process.getuid?.() !== 0) return;
  const { uid, gid } = statSync(dirname(path));
  // A share may not let root give anything away, and has then made the file its own user's.
  if (statSync(path).uid !== uid) unlessCode("EPERM", () => lchownSync(path, uid, gid));
}

function textOf(content: object): string {
  return `${JSON.stringify({ format: FORMAT, ...content })}\n`;
}

function changeEntry(path: string, refusalCode: string, change: () => void): boolean {
  const changed = unlessCode(refusalCode, () => {
    change();
    flushFolder(dirname(path));
    return true;
  });
  return changed ?? false;
}

export function flushFolder(path: string): void {
  // Windows cannot flush a folder.
  if (process.platform === "win32") return;
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

function unlessCode<Result>(code: string, action: () => Result): Result | undefined {
  try {
    return action();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === code) return undefined;
    throw error;
  }
}

function parseOrBlame<Result>(path: string, parse: () => Result): Result {
  try {
    return parse();
  } catch {
    // The parser's own message could quote a secret.
    throw new DamageError(`${path} is damaged. It was left as it is: restore it from a backup`);
  }
}
