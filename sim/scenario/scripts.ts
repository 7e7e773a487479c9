/** Builds a node's app and stubs. It loads the compilers, so import it only when there is one. */
import type { AnyNode } from "acorn";
import { type AppOptions, buildApp } from "../../firmware/toolchain/app.js";
import {
  analyseScopes,
  memberName,
  nodesOf,
  objectName,
  parseScript,
} from "../../firmware/toolchain/syntax-tree.js";
import type { Script } from "./types.js";

export function buildStubs(path: string): Promise<Script> {
  return build(path, { extraGlobals: ["exports", "module"] });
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
