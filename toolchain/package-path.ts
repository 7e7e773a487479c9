import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const PACKAGE_ROOT = dirname(createRequire(import.meta.url).resolve("driftlock/package.json"));

/** A path inside this package, whether it runs from source or from dist/. */
export function packagePath(...parts: string[]): string {
  return join(PACKAGE_ROOT, ...parts);
}

/** A board's module in dist/, which is ASCII. */
export function readBuilt(path: string): string {
  if (!existsSync(path)) throw new Error(`${path} is missing. Run "npm run build".`);
  return readFileSync(path, "latin1");
}
