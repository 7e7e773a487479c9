/** Puts a backup in a data folder. All of it is unpacked and checked before anything there is moved. */
import {
  chownSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import Database from "libsql";
import { copyLogins } from "../data-folder/credentials.js";
import { highestEra, loadClockMemory, reserveEra } from "../data-folder/era-store.js";
import { markAsCopy } from "../data-folder/inventory.js";
import {
  BROKER_NAME,
  CLOCK_NAME,
  DATABASES,
  LOGINS_NAME,
  LOSSES_NAME,
  SECRET_NAME,
} from "../data-folder/names.js";
import { flushFolder, makeFolder } from "../data-folder/stored-file.js";
import type { Kind } from "../delivery/rows.js";
import { isLockedOut } from "../sqlite/copy.js";
import { RowFile } from "../sqlite/row-file.js";
import { checkHeader, type Contents, extract } from "./archive.js";

export const STAGING_PREFIX = ".restoring-";
export const REPLACED_PREFIX = "replaced-";

export interface RestoreOptions {
  /** For a backup that no gateway has run on from, as in a move to another machine. */
  keepWaiting?: boolean;
  signal?: AbortSignal;
}

export interface Restored extends Contents {
  /** Messages that were waiting for a receiver, which may have had them since. */
  waitingCount: number;
  retainedCount: number;
  /** Logins that the folder lacked although it had the same secret. They may have been revoked. */
  revivedNames: string[];
  /** Where the files that were in the way are now. */
  replacedFolder: string | undefined;
}

export async function restore(
  dataDir: string,
  path: string,
  { keepWaiting = false, signal }: RestoreOptions = {},
): Promise<Restored> {
  await checkHeader(path);
  refuseRunningGateway(dataDir);
  const isNewFolder = !existsSync(dataDir);
  makeFolder(dataDir);
  // Inside it, since the folder may be a mount, or the only place that its user can write.
  const staging = mkdtempSync(join(dataDir, STAGING_PREFIX));
  try {
    const contents = await extract(path, staging, signal);
    if (!existsSync(join(staging, SECRET_NAME))) throw new Error(`${path} has no ${SECRET_NAME}`);
    const counts = reviewMessages(join(staging, BROKER_NAME), keepWaiting);
    const revivedNames = carryOver(dataDir, staging);
    await markAsCopy(staging);
    giveToOwnerOf(dataDir, staging);
    refuseRunningGateway(dataDir);
    return { ...contents, ...counts, revivedNames, replacedFolder: swapIn(dataDir, staging) };
  } finally {
    rmSync(staging, { recursive: true, force: true });
    if (isNewFolder && readdirSync(dataDir).length === 0) rmSync(dataDir, { recursive: true });
  }
}

function refuseRunningGateway(dataDir: string): void {
  const paths = DATABASES.map((name) => resolve(dataDir, name));
  for (const path of paths.filter((each) => existsSync(each))) {
    const database = new Database(path, { timeout: 0 });
    try {
      database.exec("PRAGMA user_version");
    } catch (error) {
      // Any other failure is damage, which is what a restore is for.
      if (isLockedOut(error)) {
        throw new Error(`A gateway is running on ${dataDir}. Stop it first`, { cause: error });
      }
    } finally {
      database.close();
    }
  }
}

function reviewMessages(
  path: string,
  keepWaiting: boolean,
): Pick<Restored, "waitingCount" | "retainedCount"> {
  if (!existsSync(path)) return { waitingCount: 0, retainedCount: 0 };
  const file = new RowFile();
  const rows = file.open(resolve(path));
  if (typeof rows === "string") throw new Error(`Cannot restore ${BROKER_NAME}: it is ${rows}`);
  try {
    const keysOf = (kind: Kind): string[] =>
      rows.map(([key]) => key).filter((key) => key.startsWith(`${kind}/`));
    const dropped = keepWaiting ? [] : [...keysOf("message"), ...keysOf("waiting")];
    file.write(dropped.map((key) => [key, undefined]));
    return { waitingCount: keysOf("message").length, retainedCount: keysOf("retained").length };
  } finally {
    file.close();
  }
}

/** Adds what the folder knows better than the backup. Returns the logins that only the backup has. */
function carryOver(dataDir: string, staging: string): string[] {
  const era = highestEra(dataDir);
  if (era > highestEra(staging)) reserveEra(staging, era);
  const [ownSecret, secret] = [dataDir, staging].map((folder) => join(folder, SECRET_NAME));
  if (!existsSync(ownSecret) || !readFileSync(ownSecret).equals(readFileSync(secret))) return [];
  if (lastEraIn(dataDir) >= Math.max(lastEraIn(staging), 1)) {
    const clock = readFileSync(join(dataDir, CLOCK_NAME));
    writeFileSync(join(staging, CLOCK_NAME), clock, { mode: 0o600, flush: true });
  }
  return copyLogins(dataDir, staging);
}

function lastEraIn(folder: string): number {
  try {
    return loadClockMemory(folder)?.eras.at(-1)?.era ?? 0;
  } catch {
    return 0;
  }
}

/** Root's files would be closed to the gateway. */
function giveToOwnerOf(dataDir: string, folder: string): void {
  if (process.getuid?.() !== 0) return;
  const { uid, gid } = statSync(dataDir);
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  for (const name of names) chownSync(join(folder, name), uid, gid);
}

/** Nothing is deleted, and a move that fails undoes those before it. */
function swapIn(dataDir: string, staging: string): string | undefined {
  const names = readdirSync(staging);
  // A journal that stayed would be played into the restored file.
  const displaced = [...new Set([...names, LOGINS_NAME, LOSSES_NAME])]
    .flatMap((name) => [name, `${name}-journal`])
    .filter((name) => existsSync(join(dataDir, name)));
  const replaced = displaced.length > 0 ? mkdtempSync(join(dataDir, REPLACED_PREFIX)) : undefined;
  const moves = [
    ...displaced.map((name) => [join(dataDir, name), join(replaced as string, name)]),
    ...names.map((name) => [join(staging, name), join(dataDir, name)]),
  ];
  moves.forEach(([from, to], index) => {
    try {
      renameSync(from, to);
    } catch (error) {
      for (const [back, moved] of moves.slice(0, index).reverse()) renameSync(moved, back);
      throw error;
    }
  });
  for (const name of names) {
    if (statSync(join(dataDir, name)).isDirectory()) flushFolder(join(dataDir, name));
  }
  if (replaced) flushFolder(replaced);
  flushFolder(dataDir);
  return replaced;
}
