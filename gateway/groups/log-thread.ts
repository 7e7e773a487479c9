import type { Write } from "../services/group/witness.js";
import { startThread } from "../sqlite/thread.js";
import type { Opened } from "./log-file.js";

/** Runs log-file.ts on a thread of its own, one call at a time and in order. */
export class LogThread {
  readonly #path: string;
  readonly #pool = startThread("#group-log-file");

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
