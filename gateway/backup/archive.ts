/**
 * A backup is one SQLite file. Its table has each file of the folder in gzipped pieces, so that none
 * need fit in memory, and under the empty name a list of them all with their digests.
 */
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { open, stat, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import Database from "libsql";
import { z } from "zod";
import { makeFolder } from "../data-folder/stored-file.js";

const FORMAT = 1;
/** "DLBK" */
const APPLICATION_ID = 0x444c424b;
/** Where SQLite's header has those two. */
const FORMAT_AT = 60;
const APPLICATION_ID_AT = 68;
const HEADER_BYTES = 100;

const PIECE_BYTES = 1024 * 1024;
const CONTENTS_BYTES_MAX = 64 * PIECE_BYTES;
const CONTENTS_NAME = "";

/** Parts with slashes between them. None leads elsewhere, on any system. */
export function isInsideName(name: string): boolean {
  return name.split("/").every((part) => /[^. ]/.test(part) && !/[\\:\0]/.test(part));
}

const CONTENTS = z.object({
  madeAt: z.iso.datetime(),
  files: z.array(
    z.object({
      name: z.string().refine(isInsideName, "a name leads out of the folder"),
      pieceCount: z.int().nonnegative(),
      sha256: z.string(),
    }),
  ),
});
export type Contents = z.infer<typeof CONTENTS>;

export class ArchiveWriter {
  readonly #database: Database.Database;
  readonly #files: Contents["files"] = [];

  /** `path` is a draft: nothing protects it from a crash. */
  constructor(path: string) {
    this.#database = new Database(resolve(path));
    this.#database.exec(`PRAGMA journal_mode = OFF; PRAGMA fullfsync = ON; BEGIN;
      PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${FORMAT};
      CREATE TABLE pieces (name TEXT, number INTEGER, gzipped BLOB NOT NULL, PRIMARY KEY (name, number))`);
  }

  async add(name: string, path: string, signal?: AbortSignal): Promise<void> {
    const hash = createHash("sha256");
    let pieceCount = 0;
    for await (const piece of createReadStream(path, { highWaterMark: PIECE_BYTES, signal })) {
      hash.update(piece as Buffer);
      this.#put(name, pieceCount++, piece as Buffer);
    }
    this.#files.push({ name, pieceCount, sha256: hash.digest("hex") });
  }

  /** All of it is on the disk when this returns. */
  finish(): Contents {
    const contents = { madeAt: new Date().toISOString(), files: this.#files };
    this.#put(CONTENTS_NAME, 0, Buffer.from(JSON.stringify(contents)));
    this.#database.exec("COMMIT");
    return contents;
  }

  close(): void {
    this.#database.close();
  }

  /** As text, since libsql keeps a file open until its prepared statements are collected. */
  #put(name: string, number: number, piece: Buffer): void {
    const [nameHex, pieceHex] = [Buffer.from(name), gzipSync(piece)].map((each) =>
      each.toString("hex"),
    );
    this.#database.exec(
      `INSERT INTO pieces VALUES (CAST(x'${nameHex}' AS TEXT), ${number}, x'${pieceHex}')`,
    );
  }
}

/** Throws unless the file starts as a backup that this version reads. */
export async function checkHeader(path: string): Promise<void> {
  if (!(await stat(path)).isFile()) throw new Error(`${path} is not a file`);
  const header = Buffer.alloc(HEADER_BYTES);
  const file = await open(path);
  await file.read(header).finally(() => file.close());
  if (header.readUInt32BE(APPLICATION_ID_AT) !== APPLICATION_ID) {
    throw new Error(`${path} is not a driftlock backup`);
  }
  const format = header.readUInt32BE(FORMAT_AT);
  if (format !== FORMAT) {
    throw new Error(`${path} has format ${format}, and this version reads format ${FORMAT}`);
  }
}

/** Writes every file into an empty folder, durably and for its owner only. */
export async function extract(
  path: string,
  folder: string,
  signal?: AbortSignal,
): Promise<Contents> {
  const blame = <Result>(read: () => Result): Result => {
    try {
      return read();
    } catch (error) {
      const cause = error instanceof z.ZodError ? error.issues[0] : (error as Error);
      throw new Error(`${path} is damaged or cut short (${cause.message})`, { cause: error });
    }
  };
  const database = new Database(resolve(path));
  try {
    const select = blame(() =>
      database.prepare("SELECT CAST(gzipped AS BLOB) FROM pieces WHERE name = ? AND number = ?"),
    );
    const pieceOf = (name: string, number: number, maxOutputLength: number): Buffer => {
      const [row] = select.raw().all([name, number]) as [Buffer][];
      if (row === undefined) throw new Error("a piece is missing");
      return gunzipSync(row[0], { maxOutputLength });
    };
    const contents = blame(() =>
      CONTENTS.parse(JSON.parse(String(pieceOf(CONTENTS_NAME, 0, CONTENTS_BYTES_MAX)))),
    );
    for (const { name, pieceCount, sha256 } of contents.files) {
      const pieces = function* (): Generator<Buffer> {
        const hash = createHash("sha256");
        for (let number = 0; number < pieceCount; number++) {
          const piece = blame(() => pieceOf(name, number, PIECE_BYTES));
          hash.update(piece);
          yield piece;
        }
        blame(() => z.literal(sha256, `${name} fails its checksum`).parse(hash.digest("hex")));
      };
      const target = join(folder, name);
      makeFolder(dirname(target));
      await writeFile(target, pieces(), { flag: "wx", mode: 0o600, flush: true, signal });
    }
    return contents;
  } finally {
    database.close();
  }
}
