/** Compiles the NodeMCU modules into dist/nodemcu/. */
import { fork } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { luaPath } from "../toolchain/install/lua-modules.js";
import { packagePath } from "../toolchain/package-path.js";

const script = fileURLToPath(import.meta.url);

if (process.argv[1] === script) {
  const { compileLuaModules } = await import("../toolchain/modules/lua/compile-modules.js");
  mkdirSync(packagePath("dist", "nodemcu"), { recursive: true });
  for (const [name, text] of compileLuaModules()) writeFileSync(luaPath(name), text, "latin1");
} else {
  // The TypeScript compiler is slow, so it runs beside the steps that follow.
  fork(script).on("exit", (code) => {
    if (code !== 0) process.exitCode = 1;
  });
}
