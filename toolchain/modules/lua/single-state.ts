/** A board has one clock, so the core's `state` can be one variable that no call passes. */
import type { Node } from "luaparse";
import { definitionsOf } from "../../app/lua/definitions.js";
import type { Linked } from "../../app/lua/link.js";
import { isNamed, rewrite, use, type Variable, variableOf } from "../../app/lua/syntax.js";

const isState = (node: Node | undefined): boolean =>
  !!variableOf(node) && isNamed(node as Node, "state");

export function unifyState(linked: Linked): Variable {
  const state = { name: "state" };
  linked.variables.add(state);
  const takers = new Map<Variable | undefined, string>();
  for (const [variable, { value }] of definitionsOf(linked)) {
    if (value.type !== "FunctionDeclaration" || !isState(value.parameters[0])) continue;
    value.parameters.shift();
    takers.set(variable, variable.name);
  }
  rewrite(linked.body, (node) => {
    if (isState(node)) return use(state);
    if (node.type === "LocalStatement" && isState(node.variables[0])) {
      return { ...node, type: "AssignmentStatement" };
    }
    if (node.type === "FunctionDeclaration" && node.parameters.some(isState)) {
      throw new Error("Only a top-level function may take `state`, and only first");
    }
    if (node.type !== "CallExpression" || !takers.has(variableOf(node.base))) return undefined;
    if (isState(node.arguments.shift())) return undefined;
    throw new Error(`${takers.get(variableOf(node.base))} is given something other than \`state\``);
  });
  return state;
}
