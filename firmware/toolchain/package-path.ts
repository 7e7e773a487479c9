import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const PACKAGE_ROOT = dirname(createRequire(import.meta.url).resolve("driftlock/package.json"));

/** A path inside this package, whether it runs from source or from dist/. */
export function packagePath(...parts: string[]): string {
  return join(PACKAGE_ROOT, ...parts);
}
