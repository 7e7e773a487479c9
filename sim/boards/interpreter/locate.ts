/** Checks the program that the user named as the interpreter. */
import { spawnSync } from "node:child_process";
import { devNull } from "node:os";
import { resolve } from "node:path";
import { InputError } from "../../../input/input-error.js";

const BANNER_WAIT_MS = 20_000;
const BANNER = /espruino\.com\s+((\d+)v(\d+))/;
const CAUSES: Record<string, string> = { ENOENT: "does not exist", EACCES: "is not executable" };

/** Returns its absolute path. */
export function locateInterpreter(path: string): string {
  const absolute = resolve(path);
  // Given an empty script, Espruino prints its banner and ends.
  const { error, stdout } = spawnSync(absolute, [devNull], {
    timeout: BANNER_WAIT_MS,
    killSignal: "SIGKILL",
  });
  const [, version, major, minor] = BANNER.exec(String(stdout)) ?? [];
  if (Number(major) * 100 + Number(minor) >= 229) return absolute;
  const { code = "" } = (error ?? {}) as NodeJS.ErrnoException;
  const cause = version ? `is Espruino ${version}` : (CAUSES[code] ?? "is not Espruino");
  throw new InputError(
    `The interpreter "${path}" ${cause}. Build Espruino 2v29 or later for Linux: https://github.com/espruino/Espruino`,
  );
}
