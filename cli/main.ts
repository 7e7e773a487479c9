#!/usr/bin/env node
import { reportFailure } from "./exit.js";
import { programFor } from "./program.js";

// What a timer, a socket or a worker throws, and a rejection that nothing awaits.
process.on("uncaughtException", (error) => process.exit(reportFailure(error)));

try {
  const program = await programFor(process.argv.slice(2));
  await program.parseAsync();
} catch (error) {
  process.exitCode = reportFailure(error);
}
