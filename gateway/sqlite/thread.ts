import { createRequire } from "node:module";
import { Piscina } from "piscina";

/**
 * Runs a module's exports on a thread of its own, one call at a time and in order. `importName` is
 * one of package.json's `imports`: a built file, since a worker cannot load TypeScript.
 *
 * Node 20 can abort the process when a thread is ended while it loads a module. So the thread starts
 * at the first call, and the caller awaits that call before `destroy`.
 */
export function startThread(importName: string): Piscina {
  return new Piscina({
    filename: createRequire(import.meta.url).resolve(importName),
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
