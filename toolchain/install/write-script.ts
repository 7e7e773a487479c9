/** The output of `driftlock build` for an Espruino board. */
import { closeSync, fchmodSync, fstatSync, openSync, statSync, writeFileSync } from "node:fs";
import { InputError } from "../../input/input-error.js";
import { checkParentFolder, checkSparesApp, OWNER_ONLY } from "../../input/output-path.js";

export function checkScriptPath(path: string, appPath: string): void {
  checkParentFolder(path);
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new InputError(`--out: "${path}" is a folder.`);
  }
  checkSparesApp(path, appPath);
}

/** A file that exists already keeps its mode, so that is changed before the secrets go in. */
export function writeScript(path: string, text: string): void {
  const file = openSync(path, "w", OWNER_ONLY.file);
  if (fstatSync(file).isFile()) fchmodSync(file, OWNER_ONLY.file);
  writeFileSync(file, text);
  closeSync(file);
}
