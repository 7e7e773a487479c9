/** Compiles the code that runs on Node, file by file, so that dist/ mirrors the source tree. */
import { cpSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import { TOOLS_FOLDER, TOOLS_SCRIPTS } from "../toolchain/flash/espruino/tools.js";

await build({
  entryPoints: [
    "cli",
    "firmware/core",
    "firmware/client",
    "firmware/entries",
    "input",
    "toolchain",
    "gateway",
    "sim",
  ]
    .map((folder) => `${folder}/**/*.ts`)
    .concat("firmware/espruino/update/layout.ts"),
  outbase: ".",
  outdir: "dist",
  platform: "node",
  format: "esm",
  target: "node20.19",
});

// Two files of the espruino package are shipped, because installing all of it builds Bluetooth drivers.
const toolsRoot = dirname(createRequire(import.meta.url).resolve("espruino"));
for (const name of ["LICENSE", ...TOOLS_SCRIPTS]) {
  cpSync(join(toolsRoot, name), join(TOOLS_FOLDER, name));
}
