/** The output of `driftlock build --board NODEMCU_LUA`. */
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../input/input-error.js";
import { checkParentFolder, checkSparesApp, OWNER_ONLY } from "../../input/output-path.js";
import type { Size } from "./sizes.js";
import { INIT_MARK, LUA_SETTINGS_FILE } from "./lua-folder.js";
import { filesOf, LUA_MODULE_NAMES } from "./lua-modules.js";

/** Refuses a folder in which a build would overwrite the user's own files. */
export function checkFolder(folder: string, appPath: string): void {
  checkParentFolder(folder);
  if (!existsSync(folder)) return;
  if (!statSync(folder).isDirectory()) {
    throw new InputError(`--out: "${folder}" is a file, and NODEMCU_LUA writes a folder.`);
  }
  const [init, app] = ["init.lua", "app.lua"].map((name) => join(folder, name));
  checkSparesApp(app, appPath);
  const isOurs = existsSync(init) && readFileSync(init, "latin1").startsWith(INIT_MARK);
  const foreign = isOurs ? undefined : [init, app].find((path) => existsSync(path));
  if (foreign) throw new InputError(`--out would overwrite "${foreign}", which is not a build's.`);
}

export function writeFolder(folder: string, files: Map<string, string>): Size[] {
  mkdirSync(folder, { recursive: true, mode: OWNER_ONLY.folder });
  const built = filesOf(LUA_MODULE_NAMES);
  // A file that exists already keeps its mode, and an earlier build may have had more modules.
  for (const name of [
    LUA_SETTINGS_FILE,
    ...built.flatMap((name) => [`${name}.lua`, `${name}.lc`]),
  ]) {
    rmSync(join(folder, name), { force: true });
  }
  return [...files].map(([name, text]) => {
    writeFileSync(join(folder, name), text, { encoding: "latin1", mode: OWNER_ONLY.file });
    return { name, bytes: text.length };
  });
}
