/** Keeps what no entry point reaches, such as the modules' compilers, out of the package. */
import { readdirSync, writeFileSync } from "node:fs";
import { reachedCode, reachedDeclarations } from "./package-contents.js";

const NODE_FILE = /^dist\/(cli|firmware|gateway|input|sim|toolchain)\/.*\.(js|json|ts)$/;

const root = process.cwd();
const reached = new Set([...Object.keys(reachedCode(root)), ...reachedDeclarations(root)]);
const unreached = readdirSync("dist", { recursive: true, encoding: "utf8" })
  .map((path) => `dist/${path.replaceAll("\\", "/")}`)
  .filter((path) => NODE_FILE.test(path) && !reached.has(path));
writeFileSync(
  "dist/.npmignore",
  unreached.map((path) => `${path.slice("dist".length)}\n`).join(""),
);
