import { createRequire } from "node:module";
import { Piscina } from "piscina";
import type { Write } from "../services/group/witness.js";
import type { Opened } from "./log-file.js";

/** Runs log-file.ts on a thread of its own, one call at a time and in order. */
export class LogThread {
  readonly #path: string;
  readonly #pool = new Piscina({
    // The built file, since a worker cannot load TypeScript.
    filename: createRequire(import.meta.url).resolve("#group-log-file"),
    minThreads: 1,
    maxThreads: 1,
    // The caller's own flags, such as --input-type, may not suit a worker.
    execArgv: [],
    // A thread that blocks between calls never runs the finalisers that free statements.
    atomics: "disabled",
    recordTiming: false,
  });

  constructor(path: string) {
    this.#path = path;
  }

  open(): Promise<Opened> {
    return this.#pool.run(this.#path, { name: "open" });
  }

  write(rows: Write): Promise<void> {
    return this.#pool.run(rows, { name: "write" });
  }

  closeFile(): Promise<void> {
    return this.#pool.run(null, { name: "close" });
  }

  stop(): Promise<void> {
    return this.#pool.destroy();
  }
}
