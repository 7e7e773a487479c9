/**
 * A running gateway has its SQLite files to itself, so a backup asks it for copies. The two talk
 * through files in the data folder: that needs no port, and only who may write there can ask.
 */
import { randomUUID } from "node:crypto";
import { readdir, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Logger } from "pino";

/** Undefined if this gateway does not have the file. */
export type Copier = (path: string) => Promise<void> | undefined;

export const COPY_PREFIX = ".copy.";
const WANTED = /^\.copy\.[0-9a-f-]+\.(.+)\.wanted$/;
/** The asker opens its copy long before this, unless it was killed. */
const ABANDONED_MS = 60_000;

/** `wanted` is the request. The gateway removes it, writes `partial`, and leaves one of the last two. */
function pathsOf(stem: string): Record<"wanted" | "partial" | "done" | "failed", string> {
  return {
    wanted: `${stem}.wanted`,
    partial: `${stem}.partial`,
    done: `${stem}.done`,
    failed: `${stem}.failed`,
  };
}

export function newCopyPaths(dataDir: string, name: string): ReturnType<typeof pathsOf> {
  return pathsOf(join(dataDir, `${COPY_PREFIX}${randomUUID()}.${name}`));
}

export class LiveCopies {
  readonly #dataDir: string;
  readonly #copiers: Map<string, Copier | undefined>;
  readonly #log: Logger;
  /** By name, when each of its own files was first seen lying there. */
  #leftSinceMs = new Map<string, number>();
  #work: Promise<void> | undefined;

  /** `copiers` are by the name of their file. */
  constructor(dataDir: string, copiers: Record<string, Copier | undefined>, log: Logger) {
    this.#dataDir = dataDir;
    this.#copiers = new Map(Object.entries(copiers));
    this.#log = log;
  }

  /** Call it a few times a second. */
  tick(): void {
    this.#work ??= this.#look()
      .catch((err: unknown) => this.#log.debug({ err }, "Cannot look for a backup's requests"))
      .finally(() => (this.#work = undefined));
  }

  async close(): Promise<void> {
    await this.#work;
  }

  async #look(): Promise<void> {
    const entries = (await readdir(this.#dataDir)).filter((name) => name.startsWith(COPY_PREFIX));
    const nowMs = performance.now();
    this.#leftSinceMs = new Map(
      entries.map((each) => [each, this.#leftSinceMs.get(each) ?? nowMs]),
    );
    for (const [entry, sinceMs] of this.#leftSinceMs) {
      const path = join(this.#dataDir, entry);
      const name = WANTED.exec(entry)?.[1];
      if (nowMs - sinceMs > ABANDONED_MS) await rm(path, { force: true });
      else if (name !== undefined) await this.#answer(name, path.replace(/\.wanted$/, ""));
    }
  }

  async #answer(name: string, stem: string): Promise<void> {
    const { wanted, partial, done, failed } = pathsOf(stem);
    const copying = this.#copiers.get(name)?.(partial);
    if (copying === undefined) return;
    try {
      await Promise.all([copying, rm(wanted, { force: true })]);
      await rename(partial, done);
      this.#log.info({ name }, "Copied a file for a backup");
    } catch (err) {
      this.#log.error({ err, name }, "Cannot copy a file for a backup");
      await rm(partial, { force: true });
      await writeFile(partial, (err as Error).message, { mode: 0o600 });
      await rename(partial, failed);
    }
  }
}
