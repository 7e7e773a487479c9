/** What TypeScript knows of a value, and of the place where it is used. */
import type { Node, Type, TypeChecker } from "typescript";
import { ts } from "./compile-lua.js";

const { SyntaxKind, TypeFlags } = ts;

export type Kind =
  "number" | "string" | "boolean" | "undefined" | "null" | "array" | "object" | "unknown";

export function partsOf(checker: TypeChecker, type: Type): Type[] {
  const known = checker.getBaseConstraintOfType(type) ?? type;
  return known.isUnion() ? known.types : [known];
}

export function kindsOf(checker: TypeChecker, type: Type): Kind[] {
  const kindOf = (part: Type): Kind => {
    if (part.isIntersection()) {
      return part.types.map(kindOf).find((kind) => !/object|unknown/.test(kind)) ?? "object";
    }
    if (part.flags & TypeFlags.NumberLike) return "number";
    if (part.flags & TypeFlags.StringLike) return "string";
    if (part.flags & TypeFlags.BooleanLike) return "boolean";
    if (part.flags & TypeFlags.VoidLike) return "undefined";
    if (part.flags & TypeFlags.Null) return "null";
    if (!(part.flags & (TypeFlags.Object | TypeFlags.NonPrimitive))) return "unknown";
    return checker.isArrayLikeType(part) ? "array" : "object";
  };
  const parts = partsOf(checker, type).filter((part) => !(part.flags & TypeFlags.Never));
  return [...new Set(parts.map(kindOf))];
}

/** Whether a value may be 0, NaN or "", which Lua takes for true. */
export function mayBeEmpty(checker: TypeChecker, node: Node): boolean {
  const type = checker.getTypeAtLocation(node);
  // A type such as `{}` takes numbers and text too.
  return (
    kindsOf(checker, type).some((kind) => /number|string|unknown/.test(kind)) ||
    checker.isTypeAssignableTo(checker.getStringType(), type)
  );
}

/** The compiler copies some nodes, and a copy has no parent. */
function placeOf(copy: Node): { node: Node; parent: Node } {
  const node = ts.getOriginalNode(copy);
  return { node, parent: node.parent ?? ts.factory.createEmptyStatement() };
}

export function operatorOf(node: Node): string | undefined {
  if (ts.isBinaryExpression(node)) return ts.tokenToString(node.operatorToken.kind);
  return ts.isPrefixUnaryExpression(node) ? ts.tokenToString(node.operator) : undefined;
}

/** Whether it is the target of an assignment, `++` or `--`. */
export function isChanged(value: Node): boolean {
  const { node, parent } = placeOf(value);
  if (ts.isPostfixUnaryExpression(parent) || /^(\+\+|--)$/.test(operatorOf(parent) ?? ""))
    return true;
  if (!ts.isBinaryExpression(parent) || parent.left !== node) return false;
  const { kind } = parent.operatorToken;
  return kind >= SyntaxKind.FirstAssignment && kind <= SyntaxKind.LastAssignment;
}

export function isLogical(node: Node): boolean {
  return operatorOf(node) === "&&" || operatorOf(node) === "||";
}

/** Whether only the value's truth is used. */
export function isCondition(value: Node): boolean {
  const { node, parent } = placeOf(value);
  if (ts.isParenthesizedExpression(parent) || isLogical(parent)) return isCondition(parent);
  if (ts.isConditionalExpression(parent) || ts.isForStatement(parent)) {
    return parent.condition === node;
  }
  const tests = [SyntaxKind.IfStatement, SyntaxKind.WhileStatement, SyntaxKind.DoStatement];
  return operatorOf(parent) === "!" || tests.includes(parent.kind);
}

/** Whether a template or a `+` turns the value into text. */
export function isText(checker: TypeChecker, value: Node): boolean {
  const { parent } = placeOf(value);
  if (ts.isTemplateSpan(parent)) return !ts.isTaggedTemplateExpression(parent.parent.parent);
  if (!/^\+=?$/.test(operatorOf(parent) ?? "")) return false;
  return kindsOf(checker, checker.getTypeAtLocation(parent)).join() === "string";
}

/** The loop or `switch` that a `break` or `continue` belongs to. */
export function targetOf(jump: Node): Node | undefined {
  return ts.findAncestor(
    jump,
    (each) =>
      ts.isIterationStatement(each, false) ||
      (ts.isSwitchStatement(each) && ts.isBreakStatement(jump)),
  );
}

export function descendantsOf(node: Node): Node[] {
  const nodes: Node[] = [];
  const visit = (each: Node): void => {
    nodes.push(each);
    ts.forEachChild(each, visit);
  };
  visit(node);
  return nodes;
}
