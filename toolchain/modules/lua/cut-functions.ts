/**
 * A part that waits for a call to return stays in the heap. So a function that calls into another
 * part is cut in three, joined by tail calls: what comes before, the call, which is left in the
 * module itself, and what comes after.
 */
import type { Expression, Statement } from "luaparse";
import { definitionsOf } from "../../app/lua/definitions.js";
import { outerVariablesOf } from "../../app/lua/limits.js";
import type { Linked } from "../../app/lua/link.js";
import {
  assign,
  type Block,
  call,
  countWrites,
  declare,
  type FunctionNode,
  indexed,
  isGlobal,
  nodesOf,
  rewrite,
  use,
  type Variable,
  variableOf,
} from "../../app/lua/syntax.js";
import { ownNodesOf } from "./merge-functions.js";

/** An ending of fewer nodes than this is not worth reading a file for. */
const ENDING_NODES_MIN = 40;

/** Every call of the merged function takes stack for the longest list of parameters. */
const PARAMETERS_MAX = 3;

const functionOf = (body: Block): FunctionNode => ({
  type: "FunctionDeclaration",
  identifier: null,
  isLocal: false,
  parameters: [],
  body,
});

/** The functions that a statement calls, and then goes on. */
function awaitedBy(statement: Statement): Variable[] {
  const nodes = ownNodesOf(functionOf([statement]));
  const tailCalls: unknown[] = nodes.map(
    (node) => node.type === "ReturnStatement" && node.arguments.length === 1 && node.arguments[0],
  );
  return nodes.flatMap((node) =>
    node.type === "CallExpression" && !tailCalls.includes(node)
      ? (variableOf(node.base) ?? [])
      : [],
  );
}

/** A kept part would hold the words of each error for good. Those that `names` raise go to `rare`. */
export function moveErrors(linked: Linked, names: string[], rare: string[]): void {
  for (const [{ name }, { value }] of definitionsOf(linked)) {
    if (value.type !== "FunctionDeclaration" || !names.includes(name)) continue;
    rewrite(value.body, (node) => {
      if (node.type !== "CallExpression" || !isGlobal(node.base, "error")) return undefined;
      const fn = functionOf([{ type: "CallStatement", expression: { ...node } }]);
      const locals = outerVariablesOf(fn).filter((each) => !linked.variables.has(each));
      const variable: Variable = { name: `${name}Error${rare.length}` };
      fn.parameters = locals.map(use);
      linked.variables.add(variable);
      linked.body.unshift(assign(use(variable), fn));
      rare.push(variable.name);
      return call(use(variable), ...locals.map(use));
    });
  }
}

/** `parts` has the names of each part's functions. One of them, `endings`, gains those of the third pieces. */
export function cutFunctions(linked: Linked, parts: string[][], endings: string[]): void {
  const writes = countWrites(linked.body);

  /** Makes a function of `body`, and returns the tail call that leads there from `before`. */
  function goOnIn(name: string, before: Block, body: Block): Statement {
    const fn = functionOf(body);
    const locals = outerVariablesOf(fn).filter((each) => !linked.variables.has(each));
    const closures = nodesOf(before).filter((node) => node.type === "FunctionDeclaration");
    const captured = closures.flatMap(outerVariablesOf);
    const shared = locals.find((each) => captured.includes(each) && writes.get(each) !== 1);
    if (shared)
      throw new Error(`${name} would get a copy of ${shared.name}, which a closure shares`);
    const variable: Variable = { name };
    let values: Expression[] = locals.map(use);
    fn.parameters = locals.map(use);
    if (locals.length > PARAMETERS_MAX) {
      const list = { name: "list" };
      const fields = values.map((value) => ({ type: "TableValue" as const, value }));
      values = [{ type: "TableConstructorExpression", fields }];
      fn.parameters = [use(list)];
      fn.body = [
        declare(
          locals,
          locals.map((_, at) => indexed(use(list), at + 1)),
        ),
        ...body,
      ];
    }
    linked.variables.add(variable);
    linked.body.unshift(assign(use(variable), fn));
    return { type: "ReturnStatement", arguments: [call(use(variable), ...values)] };
  }

  for (const names of [...parts.filter((each) => each !== endings), endings]) {
    const others = parts.filter((each) => each !== names).flat();
    const callsOut = (statement: Statement): boolean =>
      awaitedBy(statement).some((each) => linked.variables.has(each) && others.includes(each.name));
    for (const name of names) {
      const fn = [...definitionsOf(linked)].find(([each]) => each.name === name)?.[1].value;
      if (fn?.type !== "FunctionDeclaration" || !fn.body.some(callsOut)) continue;
      const calls = fn.body.splice(fn.body.findIndex(callsOut));
      const endingAt = calls.findIndex((statement) => !callsOut(statement));
      if (endingAt > 0 && nodesOf(calls.slice(endingAt)).length >= ENDING_NODES_MIN) {
        const ending = calls.splice(endingAt);
        calls.push(goOnIn(`${name}Ending`, [...fn.body, ...calls], ending));
        endings.push(`${name}Ending`);
      }
      fn.body.push(goOnIn(`${name}Call`, fn.body, calls));
    }
  }
}
