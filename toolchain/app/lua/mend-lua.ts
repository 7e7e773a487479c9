/** Gives the Lua that typescript-to-lua wrote JavaScript's meaning, where no types are needed. */
import type { Expression, Node } from "luaparse";
import { outerVariablesOf } from "./limits.js";
import {
  type Block,
  call,
  countWrites,
  isGlobal,
  nodesOf,
  numeral,
  rewrite,
  use,
  type Variable,
  variableOf,
} from "./syntax.js";

const FOLDS: Record<string, (left: number, right: number) => number> = {
  "+": (left, right) => left + right,
  "-": (left, right) => left - right,
  "*": (left, right) => left * right,
  "/": (left, right) => left / right,
};

/** What Lua's compiler works out by itself, or NaN. */
function constantOf(node: Node): number {
  if (node.type === "NumericLiteral") return node.value;
  if (node.type === "UnaryExpression" && node.operator === "-") return -constantOf(node.argument);
  if (node.type !== "BinaryExpression") return NaN;
  return FOLDS[node.operator]?.(constantOf(node.left), constantOf(node.right)) ?? NaN;
}

/** The locals that a call may change. */
function changedByCalls(block: Block): Set<Variable | undefined> {
  const functions = nodesOf(block).filter((node) => node.type === "FunctionDeclaration");
  return new Set(
    functions.flatMap((fn) => {
      const writes = countWrites(fn.body);
      return outerVariablesOf(fn).filter((variable) => writes.has(variable));
    }),
  );
}

/** `helpers` holds the exports of javascript.lua. */
export function mendLua(block: Block, helpers: Variable): void {
  const helper = (name: string): Expression => ({
    type: "MemberExpression",
    indexer: ".",
    base: use(helpers),
    identifier: { type: "Identifier", name },
  });
  const changing = changedByCalls(block);
  // A field may have a getter.
  const mayCall = (node: Node): boolean => /(Call|Member|Index)Expression$/.test(node.type);
  const readBefore = (value: Expression, ...later: Node[]): Expression =>
    changing.has(variableOf(value)) && nodesOf(later).some(mayCall)
      ? call(helper("copy"), value)
      : value;

  rewrite(block, (node) => {
    // A function keeps one constant for 0 and -0, whichever comes first.
    if (Object.is(constantOf(node), -0)) return call(helper("negate"), numeral(0));
    if (node.type === "CallExpression" && isGlobal(node.base, "tostring")) {
      node.base = helper("String");
    } else if (node.type === "IndexExpression") {
      node.base = readBefore(node.base, node.index);
    } else if (node.type === "AssignmentStatement") {
      for (const target of node.variables) {
        if ("base" in target) target.base = readBefore(target.base, ...node.init);
        if ("index" in target) target.index = readBefore(target.index, ...node.init);
      }
    } else if (node.type === "TableKey") {
      node.key = readBefore(node.key, node.value);
    } else if (node.type === "BinaryExpression") {
      if (node.operator === "%") return call(helper("remainder"), node.left, node.right);
      if (node.operator === "^") return call(helper("Math_pow"), node.left, node.right);
      if (node.operator !== "..") node.left = readBefore(node.left, node.right);
    }
    return undefined;
  });
}
