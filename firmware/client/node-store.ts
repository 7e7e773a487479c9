/** One SQLite file for each id. SQLite flushes each write, and its lock dies with the process. */
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import envPaths from "env-paths";
import Database from "libsql";
import type { Store } from "./platform.js";

const FORMAT = 1;

export function openFileStore(id: string, dataDir?: string): Store {
  const folder = join(dataDir ?? envPaths("driftlock", { suffix: "" }).data, "clients");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // In hex, since some file systems take "Lamp" and "lamp" for one name.
  const path = join(folder, `${Buffer.from(id).toString("hex")}.sqlite`);
  const database = new Database(path, { timeout: 0 });
  const firstValue = (sql: string, ...values: string[]): unknown =>
    (database.prepare(sql).raw().all(values) as unknown[][])[0]?.[0];
  const close = (): void => {
    // libsql keeps the file open until its statements are collected, so give up the lock first.
    database.exec("PRAGMA locking_mode = NORMAL; SELECT 1 FROM sqlite_schema");
    database.close();
  };

  try {
    // The lock is won before it is made lasting, so that a loser holds nothing.
    database.exec(`PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON;
      BEGIN EXCLUSIVE; PRAGMA locking_mode = EXCLUSIVE; COMMIT`);
  } catch (cause) {
    database.close();
    throw new Error(
      (cause as { code?: string }).code === "SQLITE_BUSY"
        ? `driftlock: the id "${id}" is in use by another clock, which holds ${path}`
        : `driftlock: ${path} cannot be read, and was left as it is`,
      { cause },
    );
  }
  const format = firstValue("PRAGMA user_version");
  if (format === 0) {
    database.exec(`BEGIN; CREATE TABLE files (name TEXT PRIMARY KEY, text TEXT NOT NULL);
      PRAGMA user_version = ${FORMAT}; COMMIT`);
  } else if (format !== FORMAT) {
    close();
    throw new Error(`driftlock: ${path} has format ${format}, and this version reads ${FORMAT}`);
  }
  return {
    load: (name) => firstValue("SELECT text FROM files WHERE name = ?", name) as string | undefined,
    save: (name, text) => void database.prepare("REPLACE INTO files VALUES (?, ?)").run(name, text),
    remove: (name) => void database.prepare("DELETE FROM files WHERE name = ?").run([name]),
    close,
  };
}
