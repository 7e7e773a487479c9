/** Compiles the NodeMCU modules into dist/nodemcu/. */
import { fork } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { BUILD_MODULE, bytecodePath, luaPath } from "../toolchain/install/lua-modules.js";
import { packagePath } from "../toolchain/package-path.js";

const HASH_DIGITS = 16;
const script = fileURLToPath(import.meta.url);

if (process.argv[1] === script) {
  const { compileLuaModules, compileLuaUpdater } = await import(
    "../toolchain/modules/lua/compile-modules.js"
  );
  const { compileLua } = await import("../sim/boards/nodemcu/compile.js");
  mkdirSync(packagePath("dist", "nodemcu"), { recursive: true });
  const modules = compileLuaModules();
  const hash = createHash("sha256")
    .update([...modules].join())
    .digest("hex");
  modules.set(BUILD_MODULE, `return "${hash.slice(0, HASH_DIGITS)}"`);
  for (const [name, text] of [...modules, ...compileLuaUpdater()]) {
    writeFileSync(luaPath(name), text, "latin1");
    writeFileSync(bytecodePath(name), compileLua(name, text), "latin1");
  }
} else {
  // The TypeScript compiler is slow, so it runs beside the steps that follow.
  fork(script).on("exit", (code) => {
    if (code !== 0) process.exitCode = 1;
  });
}
