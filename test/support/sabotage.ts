import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ts } from "../../toolchain/app/lua/compile-lua.js";
import { bundle } from "../../toolchain/app/espruino/bundle.js";
import {
  compileModules,
  SHORT_NAMES_PATH,
} from "../../toolchain/modules/espruino/compile-module.js";
import { loadModule, withDependencies } from "../../toolchain/install/espruino-modules.js";
import { packagePath } from "../../toolchain/package-path.js";

/**
 * A file in firmware/core, a function of it, and the parameters and body of what takes its place.
 * The body sees the file's names, and `sound` is the function as it was.
 */
export type Wrap = [file: string, name: string, parameters: string, body: string];

/** Throws if the function is gone, or takes another number of parameters. */
export function wrapFunction(source: string, [file, name, parameters, body]: Wrap) {
  const declaration = ts
    .createSourceFile(file, source, ts.ScriptTarget.Latest)
    .statements.filter(ts.isFunctionDeclaration)
    .find((each) => each.name?.text === name);
  if (declaration?.parameters.length !== parameters.split(",").length) {
    throw new Error(`${file} has no function ${name}(${parameters})`);
  }
  // The length tells apart two wraps of one function.
  const suffix = `$${source.length}`;
  const { end } = declaration.name!;
  // An entry, which assigns to `exports`, must not become an ES module.
  const modifier = declaration.modifiers ? "export " : "";
  return `${source.slice(0, end)}${suffix}${source.slice(end)}
    ${modifier}function ${name}(${parameters}) { ${body.replace(/\bsound\b/g, () => name + suffix)} }`;
}

/** Modules and all that they need, built with some functions wrapped. */
export async function sabotagedBuild(names: string | string[], ...wraps: Wrap[]) {
  const folder = mkdtempSync(join(tmpdir(), "driftlock-"));
  try {
    for (const part of ["firmware/core", "firmware/espruino"]) {
      cpSync(packagePath(part), join(folder, part), { recursive: true });
    }
    for (const wrap of wraps) {
      const path = join(folder, "firmware/core", wrap[0]);
      writeFileSync(path, wrapFunction(readFileSync(path, "utf8"), wrap));
    }
    const codeOf = async (path: string) => (await bundle(path, { packages: "external" })).code;
    const shortNames = JSON.parse(readFileSync(SHORT_NAMES_PATH, "utf8"));
    const texts: Record<string, string> = {};
    for (const { name, entry } of withDependencies([names].flat())) {
      const path = join(folder, entry);
      const isSound = (await codeOf(path)) === (await codeOf(packagePath(entry)));
      [texts[name]] = isSound ? [loadModule(name)] : await compileModules([path], shortNames);
    }
    return texts;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Put before a module, it gives that one a Storage which keeps nothing. */
export const FORGETFUL_STORAGE = `var require = (name) =>
  name === "Storage" ? { read() {}, write() {} } : global.require(name);`;
