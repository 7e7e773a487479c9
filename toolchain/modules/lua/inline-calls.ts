/** Moves each function that has one caller into it. A function costs some 200 bytes of heap. */
import type { CallExpression, Expression, Node, Statement } from "luaparse";
import { countUses, definitionsOf } from "../../app/lua/definitions.js";
import { LOCALS_MAX, localsOf } from "../../app/lua/limits.js";
import type { Linked } from "../../app/lua/link.js";
import {
  assign,
  type Block,
  blocksOf,
  countWrites,
  declare,
  type FunctionNode,
  nodesOf,
  rewrite,
  use,
  type Variable,
  variableOf,
} from "../../app/lua/syntax.js";

const TRUE: Expression = { type: "BooleanLiteral", value: true, raw: "true" };

/** `keptNames` are the functions that stay as they are. */
export function inlineCalls(linked: Linked, keptNames: string[] = []): void {
  const definitions = definitionsOf(linked);
  const uses = countUses(linked.body);
  const writes = countWrites(linked.body);
  // A top-level variable may have one assignment that runs many times.
  const isFixed = (each: Variable | undefined): boolean =>
    !!each && writes.get(each) === 1 && (definitions.has(each) || !linked.variables.has(each));
  for (const [variable, { statement, value }] of definitions) {
    if (value.type !== "FunctionDeclaration" || uses.get(variable) !== 2) continue;
    if (keptNames.includes(variable.name)) continue;
    if (value.parameters.some((parameter) => parameter.type !== "Identifier")) continue;
    const others = linked.body.filter((each) => each !== statement);
    const callers = nodesOf(others).filter((node) => node.type === "FunctionDeclaration");
    const isMoved = callers.some(
      (caller) =>
        localsOf(caller) + localsOf(value) < LOCALS_MAX &&
        moveInto(caller.body, variable, value, isFixed),
    );
    if (isMoved) linked.body = others;
  }
}

/** The call that a statement makes before it does anything else. */
function firstCallOf(statement: Statement): CallExpression | undefined {
  const leftmost = (node: Node | undefined): CallExpression | undefined => {
    if (node?.type === "UnaryExpression") return leftmost(node.argument);
    if (node && "left" in node) return leftmost(node.left);
    return node?.type === "CallExpression" ? node : undefined;
  };
  switch (statement.type) {
    case "CallStatement":
      return leftmost(statement.expression);
    case "IfStatement":
      return leftmost((statement.clauses[0] as { condition: Expression }).condition);
    case "ReturnStatement":
      return statement.arguments.length === 1 ? leftmost(statement.arguments[0]) : undefined;
    case "LocalStatement":
    case "AssignmentStatement": {
      const [target, ...more] = statement.variables;
      const isSimple = more.length === 0 && !!variableOf(target);
      return isSimple ? leftmost(statement.init[0]) : undefined;
    }
  }
}

function moveInto(
  block: Block,
  callee: Variable,
  fn: FunctionNode,
  isFixed: (variable: Variable | undefined) => boolean,
): boolean {
  return block.some((statement, index) => {
    const call = firstCallOf(statement);
    if (!call || variableOf(call.base) !== callee) {
      return blocksOf(statement).some((inner) => moveInto(inner, callee, fn, isFixed));
    }
    const isTail =
      statement.type === "ReturnStatement" && statement.arguments[0] === call && !call.isSingle;
    if (call.arguments.length > fn.parameters.length) return false;
    if (!isTail && returnsInLoop(fn.body)) return false;

    const body = [...bindParameters(fn, call, isFixed), ...fn.body];
    if (isTail) {
      const ending: Block = body.at(-1)?.type === "ReturnStatement" ? [] : [leave()];
      block[index] = { type: "DoStatement", body: [...body, ...ending] };
    } else if (statement.type === "CallStatement") {
      block[index] = withoutReturns(body, { name: "ignored" }, true);
    } else {
      const result = { name: "result" };
      rewrite([statement], (node) => (node === call ? use(result) : undefined));
      block.splice(index, 0, declare([result]), withoutReturns(body, result, false));
    }
    return true;
  });
}

function leave(): Statement {
  return { type: "ReturnStatement", arguments: [] };
}

/** A parameter that never changes takes the name of an argument that never does. */
function bindParameters(
  fn: FunctionNode,
  call: CallExpression,
  isFixed: (variable: Variable | undefined) => boolean,
): Block {
  const aliases = new Map<Variable | undefined, Expression>();
  const variables: Variable[] = [];
  const values: Expression[] = [];
  for (const [index, parameter] of fn.parameters.map(variableOf).entries()) {
    const value = call.arguments[index];
    if (isFixed(parameter) && isFixed(variableOf(value))) {
      aliases.set(parameter, value);
    } else {
      variables.push(parameter as Variable);
      if (value) values.push(value);
    }
  }
  rewrite(fn.body, (node) => aliases.get(variableOf(node)));
  return variables.length > 0 ? [declare(variables, values)] : [];
}

function returnsIn(block: Block): Block[] {
  const inner = block.flatMap(blocksOf).flatMap(returnsIn);
  return block.at(-1)?.type === "ReturnStatement" ? [...inner, block] : inner;
}

function returnsInLoop(block: Block): boolean {
  return block.some((statement) =>
    blocksOf(statement).some((inner) =>
      /^(If|Do)Statement$/.test(statement.type)
        ? returnsInLoop(inner)
        : returnsIn(inner).length > 0,
    ),
  );
}

/** Lua 5.1 has no `goto`, so an early return becomes a `break` from a loop that runs once. */
function withoutReturns(body: Block, result: Variable, isIgnored: boolean): Statement {
  const endings = returnsIn(body);
  for (const block of endings) {
    const values = (block.pop() as { arguments: Expression[] }).arguments;
    if (values.length > 0) {
      block.push(isIgnored ? declare([result], values) : assign(use(result), ...values));
    }
    if (block !== body) block.push({ type: "BreakStatement" });
  }
  return endings.some((block) => block !== body)
    ? { type: "RepeatStatement", body, condition: TRUE }
    : { type: "DoStatement", body };
}
