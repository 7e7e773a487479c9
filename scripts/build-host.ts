/** Compiles the code that runs on Node, file by file, so that dist/ mirrors the source tree. */
import { build } from "esbuild";

await build({
  entryPoints: [
    "cli",
    "firmware/core",
    "firmware/host",
    "firmware/toolchain",
    "gateway",
    "sim",
  ].map((folder) => `${folder}/**/*.ts`),
  outbase: ".",
  outdir: "dist",
  platform: "node",
  format: "esm",
  target: "node20.19",
});
