/** Compiles the board modules into dist/espruino/. */
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import {
  compileModules,
  SHORT_NAMES_PATH,
  type ShortNames,
} from "../toolchain/modules/espruino/compile-module.js";
import {
  BOARD_MODULES,
  type BoardModule,
  modulePath,
  UPDATER_MODULES,
} from "../toolchain/install/espruino-modules.js";
import { packagePath } from "../toolchain/package-path.js";

function write(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

async function build(modules: readonly BoardModule[], names?: ShortNames): Promise<void> {
  const entries = modules.map((module) => packagePath(module.entry));
  const texts = await compileModules(entries, names);
  for (const [index, module] of modules.entries()) write(modulePath(module.name), texts[index]);
}

const appModules = BOARD_MODULES.filter((module) => !UPDATER_MODULES.includes(module));
const names: ShortNames = { nameCache: {} };
await build(appModules, names);
write(SHORT_NAMES_PATH, JSON.stringify(names));
await build(UPDATER_MODULES);
