/** A board has one clock and one port, so no call needs to pass the core's `state` or `port`. */
import type { Node } from "luaparse";
import { definitionsOf } from "../../app/lua/definitions.js";
import type { Linked } from "../../app/lua/link.js";
import {
  countWrites,
  isNamed,
  nodesOf,
  rewrite,
  use,
  type Variable,
  variableOf,
} from "../../app/lua/syntax.js";

const isState = (node: Node | undefined): boolean =>
  !!variableOf(node) && isNamed(node as Node, "state");

/** The linker has made each of the port's fields a variable, so there is no table left to pass. */
export function dropPortArgument({ body }: Linked): void {
  const writes = countWrites(body);
  for (const node of nodesOf(body)) {
    if (node.type !== "CallExpression") continue;
    const last = node.arguments.at(-1);
    if (last && isNamed(last, "port") && !writes.has(variableOf(last))) node.arguments.pop();
  }
}

export function unifyState(linked: Linked): Variable {
  const writes = countWrites(linked.body);
  if (nodesOf(linked.body).some((node) => isState(node) && !writes.has(variableOf(node)))) {
    throw new Error("A file uses a `state` that it never sets, which only this build would run");
  }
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
