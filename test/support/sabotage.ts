import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { compileModules } from "../../firmware/toolchain/compile-module.js";
import { withDependencies } from "../../firmware/toolchain/modules.js";
import { packagePath } from "../../firmware/toolchain/package-path.js";
import { temporaryFolder } from "./espruino.js";

/** A module and all that it needs, built with one piece of a file in firmware/core replaced. */
export async function sabotagedBuild(name: string, file: string, from: string, to: string) {
  const folder = temporaryFolder({ "package.json": '{ "type": "module" }' });
  for (const part of ["firmware/core", "firmware/espruino"]) {
    cpSync(packagePath(part), join(folder, part), { recursive: true });
  }
  const path = join(folder, "firmware/core", file);
  const source = readFileSync(path, "utf8");
  if (!source.includes(from)) throw new Error(`${file} no longer says ${from}`);
  writeFileSync(path, source.replace(from, to));
  const modules = withDependencies([name]);
  const texts = await compileModules(modules.map(({ entry }) => join(folder, entry)));
  return Object.fromEntries(modules.map((module, at) => [module.name, texts[at]]));
}
