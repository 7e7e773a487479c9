/** Checks the program that the user named as the interpreter. */
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { InputError } from "../../../input/input-error.js";

const HELP_WAIT_MS = 10_000;
const CAUSES: Record<string, string> = { ENOENT: "does not exist", EACCES: "is not executable" };

export function unusableInterpreter(path: string, cause: string): InputError {
  return new InputError(
    `The interpreter "${path}" ${cause}. Build Espruino 2v29 or later for Linux, as https://github.com/espruino/Espruino explains.`,
  );
}

/** Returns its absolute path. */
export function locateInterpreter(path: string): string {
  const absolute = resolve(path);
  const { error, stderr } = spawnSync(absolute, ["--help"], {
    timeout: HELP_WAIT_MS,
    killSignal: "SIGKILL",
  });
  if (String(stderr).includes("./espruino script.js")) return absolute;
  const code = (error as NodeJS.ErrnoException | undefined)?.code;
  throw unusableInterpreter(path, CAUSES[code ?? ""] ?? "is not Espruino");
}
