/** What holds for `--out`, whether `driftlock build` writes a script or a folder there. */
import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { InputError } from "./input-error.js";

/** The output holds the board's passwords. */
export const OWNER_ONLY = { folder: 0o700, file: 0o600 };

export function checkParentFolder(out: string): void {
  const parent = dirname(out);
  if (existsSync(parent) && statSync(parent).isDirectory()) return;
  throw new InputError(`--out: no folder "${parent}".`);
}

export function checkSparesApp(path: string, appPath: string): void {
  if (existsSync(path) && existsSync(appPath) && realpathSync(path) === realpathSync(appPath)) {
    throw new InputError(`--out would overwrite the app, "${appPath}".`);
  }
}
