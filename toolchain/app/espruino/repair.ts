/** Rewrites the valid ES5 that Espruino gets wrong. A minifier would undo these, so they go last. */
import type { AnyNode, AssignmentExpression, Expression, Literal, Program } from "acorn";
import {
  analyseScopes,
  contains,
  nodeAt,
  nodesOf,
  numberIn,
  objectName,
  replaceNode,
  type Scopes,
} from "../../syntax-tree.js";
import { codeAt } from "./mend/editor.js";
import { exactFraction } from "./mend/numbers.js";

export function repairScript(program: Program): void {
  const scopes = analyseScopes(program);
  for (const node of nodesOf(program)) {
    switch (node.type) {
      case "AssignmentExpression":
        if (node.operator !== "=" && mayChangeTarget(node, scopes)) readTargetFirst(node);
        break;
      case "MemberExpression":
        if (node.property.type === "SequenceExpression") parenthesise(node.property);
        break;
      case "SwitchStatement":
        for (const { test } of node.cases) {
          if (test?.type === "SequenceExpression") parenthesise(test);
        }
        break;
      case "BinaryExpression":
        if (node.operator === "/") guardDivision(node.left);
        break;
      case "FunctionDeclaration":
      case "FunctionExpression":
        spellLastReturn(node.body.body.at(-1));
        break;
      case "Literal":
        spellFractionExactly(node);
        escapeSlashes(node);
        break;
    }
  }
}

/** Espruino keeps a function's text without its closing brace, and cannot end that on a bare `return`. */
function spellLastReturn(last: AnyNode | undefined): void {
  if (last?.type === "IfStatement") spellLastReturn(last.alternate ?? last.consequent);
  else if (last && "body" in last && /^(While|For|Labeled)/.test(last.type)) {
    spellLastReturn(last.body as AnyNode);
  } else if (last?.type === "ReturnStatement") {
    last.argument ??= codeAt(last)`void 0` as Expression;
  }
}

/** Espruino reads the target of `a += b` after it has evaluated `b`. */
function mayChangeTarget({ left, right }: AssignmentExpression, scopes: Scopes): boolean {
  if (nodesOf(left).some(hasEffect)) return false;
  const effects = nodesOf(right).filter(hasEffect);
  const target = scopes.referenceAt(left);
  if (effects.length === 0 || !target?.resolved) return effects.length > 0;
  // `text += more` appends in place, so it is worth keeping wherever it is safe.
  const { references, scope } = target.resolved;
  return references.some(
    (each) =>
      each.isWrite() && (each.from.variableScope !== scope || contains(right, each.identifier)),
  );
}

function hasEffect(node: AnyNode): boolean {
  if (node.type === "CallExpression") {
    const { callee } = node;
    return (
      objectName(callee) !== "Math" && !(callee.type === "Identifier" && callee.name === "String")
    );
  }
  return ["AssignmentExpression", "UpdateExpression", "NewExpression"].includes(node.type);
}

function readTargetFirst(node: AssignmentExpression): void {
  const { left, right } = node;
  const operator = node.operator.slice(0, -1);
  node.right = nodeAt(node, { type: "BinaryExpression", operator, left, right });
  node.operator = "=";
}

/** The printer drops needless parentheses, so this makes them needed: `0||(a,b)`. */
function parenthesise(node: Expression): void {
  const left = literalAt(node, 0);
  replaceNode(node, { type: "LogicalExpression", operator: "||", left, right: { ...node } });
}

/** Espruino takes the slash of `a++/2` for the start of a regular expression. */
function guardDivision(dividend: AnyNode): void {
  if (dividend.type === "BinaryExpression") guardDivision(dividend.right);
  else if (dividend.type === "UnaryExpression") guardDivision(dividend.argument);
  else if (dividend.type === "UpdateExpression" && !dividend.prefix) parenthesise(dividend);
}

/** Espruino parses `0.3` digit by digit and lands beside it. `3/10` is rounded correctly. */
function spellFractionExactly(node: Literal): void {
  const value = numberIn(node);
  if (value === undefined || Number.isInteger(value * 2) || !Number.isFinite(value)) return;
  const [left, right] = exactFraction(value)?.map((term) => literalAt(node, term)) ?? [];
  if (left) replaceNode(node, { type: "BinaryExpression", operator: "/", left, right });
}

/** Espruino ends a regular expression at any bare slash, even inside brackets. */
function escapeSlashes(node: Literal): void {
  if (!node.regex) return;
  node.regex.pattern = node.regex.pattern.replace(/\\.|\//g, (text) =>
    text === "/" ? "\\/" : text,
  );
}

function literalAt(origin: AnyNode, value: number): Literal {
  return nodeAt(origin, { type: "Literal", value });
}
