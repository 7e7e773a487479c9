/**
 * Joins a module's files into one scope, with no table of exports and no `require` between them.
 * A file's exports are the fields of the table that it returns.
 */
import { dirname, resolve } from "node:path";
import type { Expression, Node } from "luaparse";
import { packagePath } from "../../package-path.js";
import {
  assign,
  type Block,
  fieldOf,
  isGlobal,
  isNamed,
  parseLua,
  requiredBy,
  rewrite,
  use,
  type Variable,
  variableOf,
} from "./syntax.js";

export const ARITHMETIC = packagePath("firmware", "nodemcu", "arithmetic");
const ARITHMETIC_NAMES = ["abs", "floor", "max", "min", "sqrt"];

export interface Linked {
  /** The variables of every file's top level. `body` assigns them, and does not declare them. */
  variables: Set<Variable>;
  body: Block;
}

/** Paths have no extension. Each use of the core's `port` becomes an export of `portPath`. */
export function link(
  entryPath: string,
  portPath: string | undefined,
  read: (path: string) => string | Block,
): Linked {
  const linked: Linked = { variables: new Set(), body: [] };
  const exports = new Map<string, Variable>();
  const loaded = new Set<string>();

  function exportOf(path: string, name: string): Expression {
    load(path);
    const variable = exports.get(`${path} ${name}`) ?? { name };
    exports.set(`${path} ${name}`, variable);
    linked.variables.add(variable);
    return use(variable);
  }

  function redirect(node: Node, path: string): Node | undefined {
    const isPort = (base: Node): boolean =>
      isNamed(base, "port") || fieldOf(base, (owner) => isNamed(owner, "state")) === "port";
    const method = fieldOf(node, isPort);
    if (portPath && method) return exportOf(portPath, method);
    if (path === ARITHMETIC) return undefined;
    const name = fieldOf(node, (base) => isGlobal(base, "math"));
    if (name && ARITHMETIC_NAMES.includes(name)) return exportOf(ARITHMETIC, name);
    if (node.type !== "BinaryExpression" || node.operator !== "%") return undefined;
    const base = exportOf(ARITHMETIC, "modulo");
    return { type: "CallExpression", base, arguments: [node.left, node.right] };
  }

  function load(path: string): void {
    if (loaded.has(path)) return;
    loaded.add(path);
    const source = read(path);
    const block = typeof source === "string" ? parseLua(source) : source;
    const tables = new Map<Variable | undefined, string>();
    const last = block.at(-1);
    if (path !== entryPath && last?.type === "ReturnStatement") {
      tables.set(variableOf(last.arguments[0]), path);
      block.pop();
    }
    const fileOf = (node: Node | undefined): string | undefined => {
      const name = node && requiredBy(node);
      if (name?.startsWith(".")) return resolve(dirname(path), name.replace(/\.js$/, ""));
      return variableOf(node) && tables.get(variableOf(node));
    };
    const own = block.flatMap((statement): Block => {
      if (statement.type !== "LocalStatement") return [statement];
      const variables = statement.variables.map((name) => name.variable as Variable);
      const imported = fileOf(statement.init[0]);
      if (imported) tables.set(variables[0], imported);
      if (tables.has(variables[0])) return [];
      for (const variable of variables) linked.variables.add(variable);
      if (statement.init.length === 0) {
        for (const variable of variables) variable.startsNil = true;
        return [];
      }
      return [{ ...statement, type: "AssignmentStatement" }];
    });
    rewrite(own, (node) => {
      const name = fieldOf(node, fileOf);
      const base = name && (node as { base: Expression }).base;
      return base ? exportOf(fileOf(base) as string, name) : redirect(node, path);
    });
    linked.body.push(...own.flatMap(splitAssignment));
  }

  // The port first, since the core's files use it and it uses them.
  if (portPath) load(portPath);
  load(entryPath);
  return linked;
}

/** One definition to a statement, so that each can be dropped or moved alone. */
function splitAssignment(statement: Block[number]): Block {
  if (statement.type !== "AssignmentStatement") return [statement];
  const { variables, init } = statement;
  const isPlain =
    init.length === variables.length &&
    new Set(variables.map(variableOf).filter(Boolean)).size === variables.length &&
    init.every((each) => "raw" in each && each.type !== "VarargLiteral");
  return isPlain ? variables.map((target, at) => assign(target, init[at])) : [statement];
}
