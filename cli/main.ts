#!/usr/bin/env node
import { reportFailure } from "./exit.js";
import { runProgram } from "./program.js";

// What a timer, a socket or a worker throws, and a rejection that nothing awaits.
process.on("uncaughtException", (error) => process.exit(reportFailure(error)));

await runProgram(process.argv.slice(2));
