/**
 * A versioned SQLite file that one gateway has to itself. Every call waits for the disk, so this
 * runs on a worker thread. The file stays locked while it is open, and the lock dies with the process.
 */
import { writeFileSync } from "node:fs";
import Database from "libsql";
import { copyDatabase, isLockedOut } from "./copy.js";
import type { Obstacle } from "./file-state.js";

export interface Layout {
  /** Kept as `user_version`. */
  format: number;
  /** The SQL that sets up a new file. */
  schema: string;
  /** By format: what turns a file of it into one of the next. */
  upgrades?: Record<number, (file: OwnedFile) => void>;
  /** Run at each opening, before the first transaction. */
  pragmas?: string;
}

class FormatError extends Error {}

export class OwnedFile {
  readonly #layout: Layout;
  #database!: Database.Database;
  /** A full disk leaves it connected: libsql would leak a descriptor at each new try. */
  #isConnected = false;

  constructor(layout: Layout) {
    this.#layout = layout;
  }

  /** `read` runs under the lock, and throws if it finds damage. What will not pass is thrown. */
  open<Content>(path: string, read: () => Content): Content | Obstacle {
    try {
      createPrivately(path);
      if (!this.#isConnected) this.#database = new Database(path, { timeout: 0 });
      this.#isConnected = true;
      return this.#lockAndRead(path, read);
    } catch (error) {
      const { code = "", message } = error as NodeJS.ErrnoException;
      if (/^(ENOSPC|EDQUOT|SQLITE_FULL|SQLITE_IOERR_WRITE)$/.test(code)) return "full";
      if (this.#isConnected) this.#database.close();
      this.#isConnected = false;
      if (isLockedOut(error)) return "in-use";
      if (error instanceof FormatError) throw error;
      throw new Error(`${path} is damaged or unreadable (${message}). It was left as it is`, {
        cause: error,
      });
    }
  }

  prepare(sql: string): Database.Statement {
    return this.#database.prepare(sql);
  }

  execute(sql: string): void {
    this.#database.exec(sql);
  }

  /** Each row is an array. Select text as a BLOB, since libsql aborts on any that is not UTF-8. */
  select<Row>(sql: string, ...values: (string | number)[]): Row[] {
    return this.prepare(sql).raw().all(values) as Row[];
  }

  /** Reads the whole file, and throws if SQLite's own structure is broken. */
  checkIntegrity(): void {
    const [[verdict]] = this.select<[string]>("PRAGMA integrity_check(1)");
    if (verdict !== "ok") throw new Error(verdict);
  }

  /** All that `write` does is on the disk, or none of it is and this throws. */
  transact(write: () => void): void {
    try {
      this.#database.exec("BEGIN");
      write();
      this.#database.exec("COMMIT");
    } catch (error) {
      this.#rollBack();
      throw error;
    }
  }

  copyTo(path: string): void {
    createPrivately(path);
    copyDatabase(this.#database, path);
  }

  close(): void {
    this.#unlock();
    this.#database.close();
    this.#isConnected = false;
  }

  #lockAndRead<Content>(path: string, read: () => Content): Content {
    const { format, schema, pragmas = "" } = this.#layout;
    const database = this.#database;
    database.exec(`${pragmas}; PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; BEGIN EXCLUSIVE`);
    try {
      const [[found]] = this.select<[number]>("PRAGMA user_version");
      if (found === 0 && this.select("SELECT 1 FROM sqlite_schema").length === 0) {
        database.exec(`PRAGMA user_version = ${format}; ${schema}`);
      } else if (found !== format) {
        this.#upgrade(path, found);
      }
      const content = read();
      database.exec("PRAGMA locking_mode = EXCLUSIVE; COMMIT");
      return content;
    } catch (error) {
      this.#rollBack();
      this.#unlock();
      throw error;
    }
  }

  /** In the opening's transaction, so a crash or a full disk leaves the old format whole. */
  #upgrade(path: string, found: number): void {
    const { format, upgrades = {} } = this.#layout;
    if (!(found in upgrades)) {
      throw new FormatError(`${path} has format ${found}, and this version reads format ${format}`);
    }
    this.checkIntegrity();
    for (let from = found; from < format; from++) upgrades[from](this);
    this.execute(`PRAGMA user_version = ${format}`);
  }

  /** After some failures SQLite has rolled back by itself. */
  #rollBack(): void {
    if (this.#database.inTransaction) this.#database.exec("ROLLBACK");
  }

  /** libsql keeps a closed file open, and so locked, until its statements are collected. */
  #unlock(): void {
    this.#database.exec("PRAGMA locking_mode = NORMAL; PRAGMA user_version");
  }
}

/** Never opens a file that exists: closing it would drop any lock that this process has on it. */
function createPrivately(path: string): void {
  try {
    writeFileSync(path, "", { flag: "wx", mode: 0o600 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
}
