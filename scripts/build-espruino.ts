/** Compiles the board modules into dist/espruino/. */
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { compileModules } from "../toolchain/modules/espruino/compile-module.js";
import { BOARD_MODULES, modulePath } from "../toolchain/install/espruino-modules.js";
import { packagePath } from "../toolchain/package-path.js";

const texts = await compileModules(BOARD_MODULES.map((module) => packagePath(module.entry)));
for (const [index, module] of BOARD_MODULES.entries()) {
  const path = modulePath(module.name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, texts[index]);
}
