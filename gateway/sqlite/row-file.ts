/** Rows of JSON by key, each with a checksum. Every call waits for the disk, so this runs on a worker thread. */
import { crc32 } from "node:zlib";
import type { Obstacle } from "./file-state.js";
import { OwnedFile } from "./owned-file.js";
import { serveCalls } from "./serve-calls.js";

type Rows = [key: string, json: string][];
/** With no JSON, the row is deleted. */
export type RowChanges = [key: string, json: string | undefined][];

export class RowFile {
  readonly #file: OwnedFile;

  /** Each migration gives the changes that turn one format into the next, from format 1 on. */
  constructor(migrations: ((rows: Rows) => RowChanges)[] = []) {
    const upgrades = migrations.map((migrate, index) => [
      index + 1,
      () => this.#change(migrate(this.#read())),
    ]);
    this.#file = new OwnedFile({
      format: migrations.length + 1,
      schema: `CREATE TABLE rows (key TEXT PRIMARY KEY, json TEXT NOT NULL, checksum INTEGER NOT NULL)
    WITHOUT ROWID`,
      upgrades: Object.fromEntries(upgrades),
    });
  }

  open(path: string): Rows | Obstacle {
    return this.#file.open(path, () => this.#read());
  }

  /** All of it is on the disk, or it throws. */
  write(rows: RowChanges): void {
    this.#file.transact(() => this.#change(rows));
  }

  copyTo(path: string): void {
    this.#file.copyTo(path);
  }

  close(): void {
    this.#file.close();
  }

  #change(rows: RowChanges): void {
    const replace = this.#file.prepare("REPLACE INTO rows VALUES (?, ?, ?)");
    const remove = this.#file.prepare("DELETE FROM rows WHERE key = ?");
    for (const [key, json] of rows) {
      if (json === undefined) remove.run(key);
      else replace.run(key, json, crc32(key + json));
    }
  }

  #read(): Rows {
    this.#file.checkIntegrity();
    const stored = this.#file.select<[Buffer, Buffer, number]>(
      "SELECT CAST(key AS BLOB), CAST(json AS BLOB), checksum FROM rows",
    );
    return stored.map(([keyBytes, jsonBytes, checksum]) => {
      const [key, json] = [String(keyBytes), String(jsonBytes)];
      // SQLite checks its own structure, and not what a row says.
      if (crc32(key + json) !== checksum) throw new Error("a row fails its checksum");
      return [key, json];
    });
  }
}

export default serveCalls(new RowFile());
