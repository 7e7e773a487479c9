/** Conversions that JavaScript makes and Lua does not. */
import type { Type } from "typescript";
import { ts } from "./compile-lua.js";
import { libraryNameOf } from "./library.js";
import { isText, type Kind, mayBeEmpty, operatorOf, partsOf } from "./value-types.js";
import { destinationOf, isCalled, isMissing, isValue, type Rule } from "./rule.js";

const NO_NULL = "Lua cannot tell null from undefined here. Use undefined, or test with == null.";

const operands: Rule = (node, { checker, kinds }) => {
  if (!ts.isBinaryExpression(node)) return undefined;
  const operator = operatorOf(node) as string;
  const [left, right] = [kinds(node.left), kinds(node.right)];
  const both = new Set([...left, ...right]);
  const isAll = (kind: Kind): boolean => [...both].every((each) => each === kind);
  if (/^(&&|\|\|)=$/.test(operator) && mayBeEmpty(checker, node.left)) {
    return `Lua takes 0 and "" for true. Write a = a ${operator.slice(0, 2)} b.`;
  }
  if (/^[=!]=$/.test(operator) && !left.every(isMissing) && !right.every(isMissing)) {
    const present = [...both].filter((kind) => !isMissing(kind));
    const mayConvert = present.length > 1 || both.has("unknown");
    return (
      mayConvert && `Lua's ${operator} converts nothing. Convert one side, and use ${operator}=.`
    );
  }
  if (/^[=!]==$/.test(operator)) return confusesNull(left, right) && NO_NULL;
  const isSum = /^\+=?$/.test(operator) && left.join() !== "string" && right.join() !== "string";
  const isMixed = /^[<>]=?$/.test(operator) && !isAll("string");
  const isArithmetic = /^([-*/%]|\*\*)=?$/.test(operator);
  return (
    (isSum || isMixed || isArithmetic) &&
    !isAll("number") &&
    `Lua's ${operator} does not convert its operands. Use Number() or String() on them.`
  );
};

function confusesNull(left: Kind[], right: Kind[]): boolean {
  const confuses = (one: Kind[], other: Kind[]): boolean =>
    one.includes("null") && (other.includes("undefined") || other.includes("unknown"));
  return confuses(left, right) || confuses(right, left);
}

const nulls: Rule = (node, { checker, kinds }) => {
  if (ts.isCaseClause(node)) {
    return confusesNull(kinds(node.expression), kinds(node.parent.parent.expression)) && NO_NULL;
  }
  if ((ts.isParameter(node) || ts.isBindingElement(node)) && node.initializer) {
    return kinds(node.name).includes("null") && NO_NULL;
  }
  if (!isValue(node) || !kinds(node).includes("null")) return undefined;
  const { parent } = node;
  if (ts.isTypeOfExpression(parent) || isText(checker, node)) return NO_NULL;
  // Where its type is forgotten, a null would pass for undefined.
  const place = destinationOf(checker, node);
  return place && kinds(place).includes("unknown") && NO_NULL;
};

const untyped: Rule = (node, { checker }) => {
  if (!isValue(node) || !(checker.getTypeAtLocation(node).flags & ts.TypeFlags.Any)) return false;
  const { parent } = node;
  const isOwner = ts.isPropertyAccessExpression(parent) || ts.isElementAccessExpression(parent);
  return (
    (isOwner || isCalled(node) || ts.isSpreadElement(parent) || operatorOf(parent) === "-") &&
    "The Lua for this depends on its type, which is any. Give it a type, or use as."
  );
};

const text: Rule = (node, { program, checker, kinds }) => {
  if (!isValue(node)) return undefined;
  const { parent } = node;
  const parts = partsOf(checker, checker.getTypeAtLocation(node));
  const member = libraryNameOf(program, parent);
  const isMeasured = ts.isElementAccessExpression(parent)
    ? parent.expression === node
    : ts.isSpreadElement(parent) ||
      ts.isForOfStatement(parent) ||
      /^String\.(length|char|index|s[lu]|pad|to[LU])/.test(member ?? "");
  if (isMeasured && parts.some((part) => part.isStringLiteral() && /[^\0-\x7f]/.test(part.value))) {
    return "Text on a board is UTF-8 bytes, so this would count bytes. Use ASCII here.";
  }
  const isArgument = ts.isCallExpression(parent) && parent.expression !== node;
  const callee = isArgument && libraryNameOf(program, parent.expression);
  if (callee === "Number" || (ts.isPrefixUnaryExpression(parent) && operatorOf(parent) === "+")) {
    return (
      kinds(node).some((kind) => /array|object|null/.test(kind)) &&
      "Lua makes no number of this. Convert one of its fields, or use ??."
    );
  }
  const item = member === "Array.join" && checker.getTypeAtLocation(node).getNumberIndexType();
  if (!item && callee !== "String" && !isText(checker, node)) return undefined;
  // The type of a callback's error is shared with Node. On a board it is always text.
  const isHostsError = (part: Type): boolean => parts.length > 1 && part.symbol?.name === "Error";
  const hasNoText = (part: Type): boolean =>
    !isHostsError(part) &&
    /array|object/.test(kinds(part).join()) &&
    !part.getProperty("toString")?.declarations?.some((each) => ts.isClassLike(each.parent));
  return (
    (item ? partsOf(checker, item) : parts).some(hasNoText) &&
    "Lua makes no text of an object or an array. Use its fields, or join."
  );
};

export const VALUE_RULES = [untyped, operands, nulls, text];
