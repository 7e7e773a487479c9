/** Compiles the board modules into dist/espruino/. */
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { compileModules } from "../toolchain/modules/espruino/compile-module.js";
import {
  BOARD_MODULES,
  modulePath,
  UPDATER_MODULES,
} from "../toolchain/install/espruino-modules.js";
import { packagePath } from "../toolchain/package-path.js";

const appModules = BOARD_MODULES.filter((module) => !UPDATER_MODULES.includes(module));
for (const modules of [appModules, UPDATER_MODULES]) {
  const texts = await compileModules(modules.map((module) => packagePath(module.entry)));
  for (const [index, module] of modules.entries()) {
    const path = modulePath(module.name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, texts[index]);
  }
}
