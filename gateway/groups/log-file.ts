/** The witness's rows in SQLite. Every call waits for the disk, so this runs on a worker thread. */
import { crc32 } from "node:zlib";
import type { Write } from "../services/group/witness.js";
import { type Obstacle, OwnedFile } from "../sqlite/owned-file.js";

type Rows = [key: string, json: string][];
export type Opened = Rows | Obstacle;

const file = new OwnedFile({
  format: 1,
  schema: `CREATE TABLE rows (key TEXT PRIMARY KEY, json TEXT NOT NULL, checksum INTEGER NOT NULL)
    WITHOUT ROWID`,
});

export function open(path: string): Opened {
  return file.open(path, read);
}

/** All of it is on the disk, or it throws. */
export function write(rows: Write): void {
  file.transact(() => {
    const replace = file.prepare("REPLACE INTO rows VALUES (?, ?, ?)");
    const remove = file.prepare("DELETE FROM rows WHERE key = ?");
    for (const [key, json] of rows) {
      if (json === undefined) remove.run(key);
      else replace.run(key, json, crc32(key + json));
    }
  });
}

export function close(): void {
  file.close();
}

function read(): Rows {
  file.checkIntegrity();
  const stored = file.select<[Buffer, Buffer, number]>(
    "SELECT CAST(key AS BLOB), CAST(json AS BLOB), checksum FROM rows",
  );
  return stored.map(([keyBytes, jsonBytes, checksum]) => {
    const [key, json] = [String(keyBytes), String(jsonBytes)];
    // SQLite checks its own structure, and not what a row says.
    if (crc32(key + json) !== checksum) throw new Error("a row fails its checksum");
    return [key, json];
  });
}
