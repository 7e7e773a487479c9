/** A user's folder, in which the built package is installed. */
import { execFile } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { packagePath } from "../../../toolchain/package-path.js";
import { temporaryFolder } from "../../support/espruino.js";

export function userProject(files: Record<string, string>) {
  const folder = temporaryFolder({ "package.json": '{ "type": "module" }', ...files });
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(packagePath(), join(folder, "node_modules/driftlock"), "dir");
  return folder;
}

export const runNode = (cwd: string, words: string[], env?: NodeJS.ProcessEnv) =>
  promisify(execFile)(process.execPath, words, { cwd, env: { ...process.env, ...env } });

export const runCommand = (folder: string, words: string[]) =>
  runNode(folder, [packagePath("dist/cli/main.js"), ...words]);

/** What a strict compiler says of the files, and of driftlock's declarations. */
export function typeErrors(folder: string, ...files: string[]) {
  const tsc = packagePath("node_modules/typescript/bin/tsc");
  const flags = ["--noEmit", "--strict", "--skipDefaultLibCheck", "--module", "nodenext"];
  return runNode(folder, [tsc, ...flags, ...files]).then(
    () => "",
    (error) => (error.stdout || error.message) as string,
  );
}
