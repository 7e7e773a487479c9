import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compileModules } from "../../toolchain/modules/espruino/compile-module.js";
import { withDependencies } from "../../toolchain/install/espruino-modules.js";
import { packagePath } from "../../toolchain/package-path.js";

/** A file in firmware/core, a piece of it, and what stands in for that. */
type Edit = [file: string, from: string, to: string];

/** A module and all that it needs, built from edited source. */
export async function sabotagedBuild(name: string, ...edits: Edit[]) {
  const folder = mkdtempSync(join(tmpdir(), "driftlock-"));
  try {
    for (const part of ["firmware/core", "firmware/espruino"]) {
      cpSync(packagePath(part), join(folder, part), { recursive: true });
    }
    for (const [file, from, to] of edits) {
      const path = join(folder, "firmware/core", file);
      const source = readFileSync(path, "utf8");
      if (source.split(from).length !== 2) throw new Error(`${file} needs one "${from}"`);
      writeFileSync(path, source.replace(from, to));
    }
    const modules = withDependencies([name]);
    const texts = await compileModules(modules.map(({ entry }) => join(folder, entry)));
    return Object.fromEntries(modules.map((module, at) => [module.name, texts[at]]));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
