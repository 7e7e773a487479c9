/** NodeMCU's compiler is stricter than stock Lua, so no test on a PC would find these. */
import type { Node } from "luaparse";
import {
  type Block,
  blocksOf,
  type FunctionNode,
  nodesOf,
  type Variable,
  variableOf,
} from "./syntax.js";

/** `LUAI_MAXVARS` and `LUAI_MAXUPVALUES` of app/lua/luaconf.h. */
export const LOCALS_MAX = 50;
const UPVALUES_MAX = 60;

/** A loop keeps its own state in locals. */
const LOOP_LOCALS = 3;

export interface Problem {
  line: number | undefined;
  cause: string;
}

/** The most locals that are alive at once, leaving out inner functions. */
export function peakLocals(block: Block): number {
  let alive = 0;
  let peak = 0;
  for (const statement of block) {
    if (statement.type === "LocalStatement") alive += statement.variables.length;
    let own = 0;
    if (statement.type === "ForNumericStatement") own = LOOP_LOCALS + 1;
    if (statement.type === "ForGenericStatement") own = LOOP_LOCALS + statement.variables.length;
    peak = Math.max(peak, alive + own + Math.max(0, ...blocksOf(statement).map(peakLocals)));
  }
  return peak;
}

export function localsOf(fn: FunctionNode): number {
  return fn.parameters.length + peakLocals(fn.body);
}

export function outerVariablesOf(fn: FunctionNode): Variable[] {
  const nodes = nodesOf([fn]);
  const outer = new Set(nodes.map(variableOf));
  for (const name of nodes.flatMap(declaredBy)) outer.delete(variableOf(name));
  return [...outer].filter((variable) => variable !== undefined);
}

function declaredBy(node: Node): Node[] {
  if (node.type === "FunctionDeclaration") return node.parameters;
  if (node.type === "ForNumericStatement") return [node.variable];
  return node.type === "LocalStatement" || node.type === "ForGenericStatement"
    ? node.variables
    : [];
}

export function findBreaches(chunk: Block): Problem[] {
  const problems: Problem[] = [];
  const check = (line: number | undefined, count: number, max: number, what: string): void => {
    if (count > max) problems.push({ line, cause: `${count} ${what}, and NodeMCU allows ${max}.` });
  };
  check(1, peakLocals(chunk), LOCALS_MAX, "locals in one file");
  for (const node of nodesOf(chunk)) {
    if (node.type !== "FunctionDeclaration") continue;
    check(node.loc?.start.line, localsOf(node), LOCALS_MAX, "locals in one function");
    check(
      node.loc?.start.line,
      outerVariablesOf(node).length,
      UPVALUES_MAX,
      "upvalues in one function",
    );
  }
  return problems;
}
