/** Builds a node's app and stubs. It loads the compilers, so import it only when there is one. */
import { mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { AnyNode } from "acorn";
import { type AppOptions, buildApp } from "../../toolchain/app/espruino/app.js";
import { appFiles } from "../../toolchain/app/espruino/app-files.js";
import { bundle } from "../../toolchain/app/espruino/bundle.js";
import { InputError } from "../../input/input-error.js";
import {
  analyseScopes,
  memberName,
  nodesOf,
  objectName,
  parseScript,
} from "../../toolchain/syntax-tree.js";
import type { Script } from "./types.js";

/** Only stubs may load it. */
const DEVICES_MODULE = "simulator";
const STUB_OPTIONS = {
  extraGlobals: ["exports", "module"],
  extraModules: [DEVICES_MODULE],
  leavesDate: true,
};

export async function buildStubs(path: string): Promise<Script> {
  const stubs = await build(path, STUB_OPTIONS);
  const realPath = await realpath(path);
  const names = await esExportsOf(realPath);
  if (names.includes("default")) {
    throw new InputError(
      `${path}: A default export has no name. Write \`export const I2C1 = ...\``,
    );
  }
  return names.length === 0 ? stubs : { ...(await buildExporting(realPath, names)), path };
}

async function esExportsOf(path: string): Promise<string[]> {
  const { metafile } = await bundle(path, {
    format: "esm",
    plugins: [appFiles(path, [DEVICES_MODULE])],
  });
  const isEsModule = Object.values(metafile.inputs).at(-1)?.format === "esm";
  return isEsModule ? Object.values(metafile.outputs).flatMap((output) => output.exports) : [];
}

/** The app build drops ES exports, so it is given a file that copies each of them to `exports`. */
async function buildExporting(path: string, names: string[]): Promise<Script> {
  const lines = names.map((name) => {
    const key = JSON.stringify(name);
    return `exports[${key}] = stubs[${key}];`;
  });
  const folder = await mkdtemp(join(tmpdir(), "driftlock-stubs-"));
  try {
    const entry = join(folder, "stubs.js");
    await writeFile(entry, `import * as stubs from ${JSON.stringify(path)};${lines.join("")}`);
    return await build(entry, STUB_OPTIONS);
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** The build refuses globals and modules that a board lacks, unless the stubs provide them. */
export function buildStubbedApp(path: string, stubs: Script | undefined): Promise<Script> {
  const program = parseScript(stubs?.code ?? "");
  const { top } = analyseScopes(program);
  const provided = nodesOf(program).flatMap(namesProvidedBy);
  const declared = top.variables.filter((each) => each.defs.length > 0);
  const assigned = top.through.filter((each) => each.isWrite()).map((each) => each.identifier);
  return build(path, {
    extraGlobals: [...provided, ...[...declared, ...assigned].map((each) => each.name)],
    extraModules: provided,
  });
}

async function build(path: string, options: AppOptions): Promise<Script> {
  return { ...(await buildApp(path, options)), path };
}

/** The names in `exports.X =`, `global.X =`, `module.exports = { X }` and `addCached("X")`. */
function namesProvidedBy(node: AnyNode): string[] {
  if (node.type === "CallExpression" && memberName(node.callee) === "addCached") {
    return node.arguments.slice(0, 1).flatMap((name) => keyName(name, true));
  }
  if (node.type !== "AssignmentExpression") return [];
  const { left, right } = node;
  if (isExports(left) && right.type === "ObjectExpression") {
    return right.properties.flatMap((each) =>
      each.type === "Property" ? keyName(each.key, each.computed) : [],
    );
  }
  const isShared =
    left.type === "MemberExpression" && (isExports(left.object) || objectName(left) === "global");
  return isShared ? keyName(left.property, left.computed) : [];
}

function isExports(node: AnyNode): boolean {
  if (node.type === "Identifier") return node.name === "exports";
  return objectName(node) === "module" && memberName(node) === "exports";
}

function keyName(key: AnyNode, isComputed: boolean): string[] {
  if (key.type === "Literal") return [String(key.value)];
  return key.type === "Identifier" && !isComputed ? [key.name] : [];
}
