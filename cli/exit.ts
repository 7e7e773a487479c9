/** How a command ends: its exit code, its last words, and the signals that ask it to. */
import { inspect } from "node:util";
import { CommanderError } from "commander";
import { InputError } from "../input/input-error.js";

/** A broken promise, a missed expectation or a failed operation. */
export const EXIT_FAILED = 1;
const EXIT_BAD_INPUT = 2;

/** The system's own message names the path and the cause, but no cure. */
const FILE_CURES: Record<string, string> = {
  EACCES: "Choose another path, or run as a user who may use this one.",
  EEXIST: "A file is in the way: choose another path.",
  EISDIR: "Give a file, not a folder.",
  ENOENT: "Check the path.",
  ENOSPC: "Free some space on the disk.",
  ENOTDIR: "Part of the path is a file: choose another path.",
  EROFS: "Choose a path that can be written.",
};

/** npm passes on a Ctrl-C that the terminal has sent already. */
const SIGNAL_ECHO_MS = 500;

const BUG_KINDS = [TypeError, RangeError, ReferenceError];

/** Prints the error, and returns the exit code. */
export function reportFailure(error: unknown): number {
  // Commander has printed its own message.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : EXIT_BAD_INPUT;
  console.error(`error: ${process.env.DRIFTLOCK_DEBUG ? inspect(error) : describeError(error)}`);
  return error instanceof InputError ? EXIT_BAD_INPUT : EXIT_FAILED;
}

function describeError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const { message, code = "", syscall } = error as NodeJS.ErrnoException;
  if (syscall !== undefined && code in FILE_CURES) return `${message}. ${FILE_CURES[code]}`;
  if (!BUG_KINDS.some((kind) => error instanceof kind)) return message;
  return `${message}\nThis may be a bug in driftlock. To report it, run again with DRIFTLOCK_DEBUG=1.`;
}

/** The listeners stay: under npm one Ctrl-C arrives twice, and must not cut the cleaning short. */
export function onStopSignal(stop: () => void): void {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);
}

/** For a stop that a user may cut short: a later signal finds no listener, and ends the process. */
export function nextStopSignal(): Promise<string> {
  const signals = ["SIGINT", "SIGTERM"];
  return new Promise((resolve) => {
    function stop(signal: string): void {
      setTimeout(() => {
        for (const name of signals) process.off(name, stop);
      }, SIGNAL_ECHO_MS).unref();
      resolve(signal);
    }
    for (const name of signals) process.on(name, stop);
  });
}
