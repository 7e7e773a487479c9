/** The scenarios in sim/bundled, which run by name. The first line of each says what it shows. */
import { readdirSync, readFileSync, statSync } from "node:fs";
import { InputError } from "../../input/input-error.js";
import { didYouMean } from "../../input/nearest.js";
import { packagePath } from "../../toolchain/package-path.js";

export interface BundledScenario {
  name: string;
  summary: string;
  path: string;
}

export function bundledScenarios(): BundledScenario[] {
  return readdirSync(packagePath("sim", "bundled"))
    .filter((file) => file.endsWith(".yaml"))
    .sort()
    .map((file) => {
      const path = packagePath("sim", "bundled", file);
      const [firstLine] = readFileSync(path, "utf8").split(/\r?\n/, 1);
      return { name: file.replace(/\.yaml$/, ""), summary: firstLine.replace(/^# /, ""), path };
    });
}

/** A bare word is a bundled scenario's name, unless the user has a file of that name. */
export function locateScenario(nameOrPath: string): string {
  const isWord = /^[\w -]{0,64}$/.test(nameOrPath);
  if (!isWord || statSync(nameOrPath, { throwIfNoEntry: false })?.isFile()) return nameOrPath;
  const all = bundledScenarios();
  const found = all.find(({ name }) => name === nameOrPath);
  if (found) return found.path;
  const names = all.map(({ name }) => name);
  throw new InputError(
    `No file or bundled scenario is named "${nameOrPath}".${didYouMean(nameOrPath, names)} ` +
      `Bundled: ${names.join(", ")}`,
  );
}
