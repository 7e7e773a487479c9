#!/usr/bin/env node
import { reportFailure } from "./exit.js";
import { runProgram } from "./program.js";

// What a timer, a socket or a worker throws, and a rejection that nothing awaits.
process.on("uncaughtException", (error) => process.exit(reportFailure(error)));
// A closed pipe also fails the write that met it, which is where a command learns of it.
process.stdout.on("error", () => {});

await runProgram(process.argv.slice(2));
