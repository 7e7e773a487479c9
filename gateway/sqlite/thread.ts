import { createRequire } from "node:module";
import { Piscina } from "piscina";
import type { Call, Methods } from "./serve-calls.js";

/** Calls an object on a thread of its own, one call at a time and in order. */
export class Thread<Service extends Methods<Service>> {
  readonly #pool: Piscina;
  #idle: Promise<unknown> = Promise.resolve();

  /** `importName` is in package.json's `imports`: a built file, as a worker loads no TypeScript. */
  constructor(readonly importName: string) {
    this.#pool = new Piscina({
      filename: createRequire(import.meta.url).resolve(importName),
      // It starts at the first call, so that `stop` has that call to wait for.
      minThreads: 0,
      maxThreads: 1,
      idleTimeout: Infinity,
      // The caller's own flags, such as --input-type, may not suit a worker.
      execArgv: [],
      // A thread that blocks between calls never runs the finalisers that free statements.
      atomics: "disabled",
      recordTiming: false,
    });
  }

  call<Name extends keyof Service & string>(
    name: Name,
    ...values: Parameters<Service[Name]>
  ): Promise<ReturnType<Service[Name]>> {
    // Piscina's own queue can let a call overtake another.
    const result = this.#idle.then(() => this.#pool.run({ name, values } satisfies Call));
    this.#idle = result.catch(() => {});
    return result;
  }

  /** It waits for every call: Node 20 can abort the process if a thread is ended while it loads. */
  async stop(): Promise<void> {
    await this.#idle;
    await this.#pool.destroy();
  }
}
