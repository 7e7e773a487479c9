/** Packs a data folder into one file, whether or not a gateway is running on it. */
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "libsql";
import { describeLoss, findLosses } from "../data-folder/inventory.js";
import { DATABASES, ERAS_NAME, INVENTORY_NAME, SECRET_NAME } from "../data-folder/names.js";
import { flushFolder } from "../data-folder/stored-file.js";
import { copyDatabase, isLockedOut } from "../sqlite/copy.js";
import { ArchiveWriter, type Contents, isInsideName } from "./archive.js";
import { COPY_PREFIX, newCopyPaths } from "./live-copies.js";
import { REPLACED_PREFIX, STAGING_PREFIX } from "./restore.js";

export interface BackupOptions {
  /** Whether a file that is already there may be replaced. */
  force?: boolean;
  signal?: AbortSignal;
}

const POLL_MS = 50;
const ANSWER_MS_MAX = 15_000;

/** The file appears whole, or not at all. */
export async function backUp(
  dataDir: string,
  path: string,
  { force = false, signal }: BackupOptions = {},
): Promise<Contents> {
  const refuseToReplace = (): void => {
    if (!force && existsSync(path)) throw new Error(`${path} exists. To replace it, add --force`);
  };
  if (!existsSync(join(dataDir, SECRET_NAME))) {
    throw new Error(
      `${dataDir} is not a gateway's data folder: it has no ${SECRET_NAME}. Check --data`,
    );
  }
  // A nightly backup must not replace a sound one with the loss.
  const [lostName] = findLosses(dataDir);
  if (lostName !== undefined) throw new Error(describeLoss(lostName));
  const folder = realpathSync(dirname(resolve(path)));
  if ((folder + sep).startsWith(realpathSync(dataDir) + sep)) {
    throw new Error(
      `${path} is in the data folder, and would be lost with it. Choose another path`,
    );
  }
  refuseToReplace();
  const workFolder = await mkdtemp(join(folder, `.${basename(path)}.`));
  try {
    const contents = await pack(resolve(dataDir), workFolder, signal);
    refuseToReplace();
    await rename(join(workFolder, "draft"), path);
    flushFolder(folder);
    return contents;
  } finally {
    await rm(workFolder, { recursive: true, force: true });
  }
}

async function pack(dataDir: string, workFolder: string, signal?: AbortSignal): Promise<Contents> {
  const draft = join(workFolder, "draft");
  await writeFile(draft, "", { mode: 0o600 });
  const archive = new ArchiveWriter(draft);
  try {
    for (const name of DATABASES.filter((each) => existsSync(join(dataDir, each)))) {
      const add = (copy: string): Promise<void> => archive.add(name, copy, signal);
      await withCopy(dataDir, name, join(workFolder, name), add, signal);
    }
    // After the databases, so that no era in them is above the backup's own.
    await addPlainFiles(archive, dataDir, signal);
    return archive.finish();
  } finally {
    archive.close();
  }
}

/** A login may be revoked meanwhile, and an era replaced by the next, so it looks until none is new. */
async function addPlainFiles(
  archive: ArchiveWriter,
  dataDir: string,
  signal?: AbortSignal,
): Promise<void> {
  const tried = new Set<string>();
  for (let count = -1; count < tried.size; ) {
    count = tried.size;
    for (const name of plainFilesIn(dataDir, "").filter((each) => !tried.has(each))) {
      if (!isInsideName(name)) throw new Error(`A backup cannot hold the name "${name}"`);
      tried.add(name);
      await archive.add(name, join(dataDir, name), signal).catch((error: NodeJS.ErrnoException) => {
        if (error.code !== "ENOENT") throw error;
      });
    }
  }
}

function plainFilesIn(dataDir: string, folder: string): string[] {
  return readdirSync(join(dataDir, folder)).flatMap((entry) => {
    const name = folder + entry;
    if (isLeftOut(name)) return [];
    const found = statSync(join(dataDir, name), { throwIfNoEntry: false });
    if (found?.isDirectory()) return plainFilesIn(dataDir, `${name}/`);
    return (found?.isFile() ?? folder === `${ERAS_NAME}/`) ? [name] : [];
  });
}

function isLeftOut(name: string): boolean {
  const starts = [COPY_PREFIX, STAGING_PREFIX, REPLACED_PREFIX, INVENTORY_NAME, "lost+found"];
  return (
    starts.some((start) => name.startsWith(start)) ||
    DATABASES.some((each) => name === each || name === `${each}-journal`) ||
    name.endsWith(".tmp")
  );
}

/** Makes the copy itself if it can, and otherwise asks the gateway that has the file. */
async function withCopy(
  dataDir: string,
  name: string,
  ownCopy: string,
  use: (copy: string) => Promise<void>,
  signal?: AbortSignal,
): Promise<void> {
  const source = join(dataDir, name);
  if (statSync(source).size === 0) throw new Error(`${source} is empty, so no backup was made`);
  const asked = newCopyPaths(dataDir, name);
  const database = new Database(source, { timeout: 0 });
  const failure = (cause: string): Error => new Error(`Cannot copy ${source}: ${cause}`);
  const tryOwnCopy = (): boolean => {
    try {
      copyDatabase(database, ownCopy);
      return true;
    } catch (error) {
      if (isLockedOut(error)) return false;
      throw failure((error as Error).message);
    }
  };
  try {
    // It tries again each time, since the gateway may stop before it answers.
    for (let waitedMs = 0; !tryOwnCopy(); waitedMs += POLL_MS) {
      if (waitedMs === 0) await writeFile(asked.wanted, "", { mode: 0o600 });
      if (existsSync(asked.done)) return await use(asked.done);
      if (existsSync(asked.failed)) throw failure(readFileSync(asked.failed, "utf8"));
      if (waitedMs > ANSWER_MS_MAX && existsSync(asked.wanted)) {
        throw failure("the gateway that has it gives no copy. Stop it, or upgrade and restart it");
      }
      await sleep(POLL_MS, undefined, { signal });
    }
    await use(ownCopy);
  } finally {
    database.close();
    for (const path of [ownCopy, ...Object.values(asked)]) await rm(path, { force: true });
  }
}
