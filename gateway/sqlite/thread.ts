import { createRequire } from "node:module";
import { Piscina } from "piscina";

/**
 * Runs a module's exports on a thread of its own, one call at a time and in order. `importName` is
 * one of package.json's `imports`: a built file, since a worker cannot load TypeScript.
 */
export function startThread(importName: string): Piscina {
  return new Piscina({
    filename: createRequire(import.meta.url).resolve(importName),
    minThreads: 1,
    maxThreads: 1,
    // The caller's own flags, such as --input-type, may not suit a worker.
    execArgv: [],
    // A thread that blocks between calls never runs the finalisers that free statements.
    atomics: "disabled",
    recordTiming: false,
  });
}
