/** What a package's entry points reach, in a checkout or in an installed copy. */
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative } from "node:path";
import { buildSync, type Metafile } from "esbuild";
import type * as TypeScript from "typescript";

// An `import` would first scan this large file for its exports, which takes a second.
const ts: typeof TypeScript = createRequire(import.meta.url)("typescript");

/** Started by its path, so no import leads to it. */
const WORKER = "dist/sim/campaign/worker.js";

function entryPoints(root: string, ending: string): string[] {
  const { bin, exports, imports } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const paths = JSON.stringify([bin, exports, imports]).match(/dist\/[^"]+/g) ?? [];
  return [...new Set([WORKER, ...paths])].filter((path) => path.endsWith(ending));
}

/** Each file with its imports, by its path from `root`. Throws if an import leads nowhere. */
export function reachedCode(root: string): Metafile["inputs"] {
  return buildSync({
    absWorkingDir: root,
    entryPoints: entryPoints(root, ".js"),
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    outdir: "unwritten",
    write: false,
    metafile: true,
  }).metafile.inputs;
}

export function reachedDeclarations(root: string): string[] {
  const entries = entryPoints(root, ".d.ts").map((path) => join(root, path));
  return ts
    .createProgram(entries, { module: ts.ModuleKind.NodeNext, noLib: true, types: [] })
    .getSourceFiles()
    .map(({ fileName }) => relative(root, fileName).replaceAll("\\", "/"));
}
