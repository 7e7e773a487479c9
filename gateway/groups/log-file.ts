/**
 * The witness's rows in SQLite. Every call waits for the disk, so this runs on a worker thread.
 * The file stays locked while it is open, and the lock dies with the process.
 */
import { writeFileSync } from "node:fs";
import { crc32 } from "node:zlib";
import Database from "libsql";
import type { Write } from "../services/group/witness.js";

const FORMAT = 1;

/** `in-use` and `full` may pass. Any other obstacle is thrown. */
export type Opened = [key: string, json: string][] | "in-use" | "full";

let database: Database.Database;
/** A full disk leaves it connected: libsql would leak a descriptor at each new try. */
let isConnected = false;

class FormatError extends Error {}

export function open(path: string): Opened {
  try {
    createPrivately(path);
    if (!isConnected) database = new Database(path, { timeout: 0 });
    isConnected = true;
    return lockAndRead(path);
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    if (/^(ENOSPC|EDQUOT|SQLITE_FULL|SQLITE_IOERR_WRITE)$/.test(code)) return "full";
    if (isConnected) database.close();
    isConnected = false;
    if (code === "SQLITE_BUSY") return "in-use";
    if (error instanceof FormatError) throw error;
    throw new Error(`${path} is damaged or unreadable (${message}). It was left as it is`, {
      cause: error,
    });
  }
}

/** All of it is on the disk, or it throws. */
export function write(rows: Write): void {
  try {
    database.exec("BEGIN");
    const replace = database.prepare("REPLACE INTO rows VALUES (?, ?, ?)");
    const remove = database.prepare("DELETE FROM rows WHERE key = ?");
    for (const [key, json] of rows) {
      if (json === undefined) remove.run(key);
      else replace.run(key, json, crc32(key + json));
    }
    database.exec("COMMIT");
  } catch (error) {
    // After some failures SQLite has rolled back by itself.
    if (database.inTransaction) database.exec("ROLLBACK");
    // A SqliteError would lose its message on the way to the other thread.
    throw new Error((error as Error).message, { cause: error });
  }
}

export function close(): void {
  unlock();
  database.close();
}

/** libsql keeps a closed file open, and so locked, until its statements are collected. */
function unlock(): void {
  database.exec("PRAGMA locking_mode = NORMAL; PRAGMA user_version");
}

/** Never opens a file that exists: closing it would drop any lock that this process has on it. */
function createPrivately(path: string): void {
  try {
    writeFileSync(path, "", { flag: "wx", mode: 0o600 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
}

function lockAndRead(path: string): Opened {
  const select = <Row>(sql: string): Row[] => database.prepare(sql).raw().all() as Row[];
  database.exec("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; BEGIN EXCLUSIVE");
  let rows: [key: string, json: string, checksum: number][];
  try {
    const [[format]] = select<[number]>("PRAGMA user_version");
    if (format === 0 && select("SELECT 1 FROM sqlite_schema").length === 0) {
      database.exec(`PRAGMA user_version = ${FORMAT};
        CREATE TABLE rows (key TEXT PRIMARY KEY, json TEXT NOT NULL, checksum INTEGER NOT NULL)
        WITHOUT ROWID`);
    } else if (format !== FORMAT) {
      throw new FormatError(
        `${path} has format ${format}, and this version reads format ${FORMAT}`,
      );
    }
    const [[verdict]] = select<[string]>("PRAGMA integrity_check(1)");
    if (verdict !== "ok") throw new Error(verdict);
    // As bytes, since libsql aborts on text that is not UTF-8.
    const stored = select<[Buffer, Buffer, number]>(
      "SELECT CAST(key AS BLOB), CAST(json AS BLOB), checksum FROM rows",
    );
    rows = stored.map(([key, json, checksum]) => [String(key), String(json), checksum]);
    // SQLite checks its own structure, and not what a row says.
    if (rows.some(([key, json, checksum]) => crc32(key + json) !== checksum)) {
      throw new Error("a row fails its checksum");
    }
    database.exec("PRAGMA locking_mode = EXCLUSIVE; COMMIT");
  } catch (error) {
    if (database.inTransaction) database.exec("ROLLBACK");
    unlock();
    throw error;
  }
  return rows.map(([key, json]) => [key, json]);
}
