/** Syntax and parts of the standard library that NodeMCU lacks. */
import type * as TypeScript from "typescript";
import type { Node } from "typescript";
import { ts } from "./compile-lua.js";
import { isAvailable, libraryNameOf } from "./library.js";
import { capturedCounters } from "./mend-typescript.js";
import { isChanged, operatorOf, targetOf } from "./value-types.js";
import { isCalled, isMissing, isValue, NO_ORDER, type Rule } from "./rule.js";

const NO_PROMISES = "NodeMCU has no queue for promises. Use a callback.";

const ADVICE: [RegExp, string][] = [
  [/^JSON/, 'Use toJson and fromJson of "driftlock-order", or a template.'],
  [/^Date/, "Use clock.now()."],
  [/Error/, "Throw text."],
  [/^Promise/, "Use a callback."],
  [/^Object\.(values|entries)/, NO_ORDER],
  [/^Math/, "Use a table of values."],
  [/Function/, "Use an arrow function."],
  [/^/, "Write it with what docs/internals/language.md lists."],
];

const library: Rule = (node, { program, checker, kinds }) => {
  const name = isValue(node) && libraryNameOf(program, node);
  if (!name) return undefined;
  const { parent } = node;
  const isOwner = ts.isPropertyAccessExpression(parent) && ts.isIdentifier(node);
  if (isOwner && /^(Array|Math|Number|Object|String)$/.test(name)) return undefined;
  if (!isAvailable(name)) {
    return `NodeMCU has no ${name}. ${ADVICE.find(([pattern]) => pattern.test(name))?.[1]}`;
  }
  const isFunction =
    checker.getTypeAtLocation(node).getNonNullableType().getCallSignatures().length > 0;
  if (isFunction && (!isCalled(node) || ts.isNewExpression(parent))) {
    return `${name} can only be called. Wrap the call in an arrow function.`;
  }
  if (name === "Object.keys") {
    const next = parent.parent;
    const isSorted = ts.isPropertyAccessExpression(next) && /^(sort|length)$/.test(next.name.text);
    if (!isSorted) return NO_ORDER;
    const [object] = (parent as TypeScript.CallExpression).arguments;
    return (
      kinds(object).join() !== "object" && "Object.keys takes only an object here. Use an index."
    );
  }
  if (!ts.isPropertyAccessExpression(node)) return undefined;
  const owners = kinds(node.expression).filter((kind) => !isMissing(kind));
  if (owners.length > 1) return `The owner of ${name} has several types. Narrow it with typeof.`;
  const isEmptied = operatorOf(parent) === "=" && parent.getChildAt(2).getText() === "0";
  const isResized = name === "Array.length" && isChanged(node) && !isEmptied;
  return isResized && "A length can only be set to 0. Use splice.";
};

const syntax: Rule = (node, { checker }) => {
  if (node.kind === ts.SyntaxKind.AsyncKeyword || ts.isAwaitExpression(node)) return NO_PROMISES;
  if (ts.isPrivateIdentifier(node)) return "Lua has no #names. Use private.";
  if (ts.isLabeledStatement(node)) return "Lua 5.1 has no labels. Use a function and return.";
  if (ts.isForInStatement(node)) return NO_ORDER;
  if (ts.isRegularExpressionLiteral(node)) return "NodeMCU has no RegExp. Use indexOf or split.";
  if (ts.isIdentifier(node) && node.text === "arguments" && isValue(node)) {
    return "Lua has no arguments object. Use a rest parameter.";
  }
  if (/^([&|^~]|<<|>>>?)=?$/.test(operatorOf(node) ?? "")) {
    return "Lua 5.1 has no bit operators. Use % and Math.floor, or declare NodeMCU's bit module.";
  }
  if ((ts.isStringLiteral(node) || ts.isTemplateLiteralToken(node)) && /\0\d/.test(node.text)) {
    return "A digit after \\0 would join the escape. Write them as two strings, with +.";
  }
  if (!ts.isForStatement(node)) return undefined;
  const header = [node.initializer, node.condition, node.incrementor];
  return (
    header.some((part) => part && capturedCounters(checker, node, part).length > 0) &&
    "A function in a loop's header would share its counter. Move it to the body."
  );
};

/** A `try` and its `catch` become functions, which only `return` and `throw` can leave. */
const jumps: Rule = (node) => {
  if (!ts.isBreakOrContinueStatement(node)) return undefined;
  const isFunction = (each: Node): boolean =>
    ts.isTryStatement(each.parent) && each !== each.parent.finallyBlock;
  const target = targetOf(node);
  const end = ts.findAncestor(node, (each) => each === target || isFunction(each));
  return end !== target && "Lua cannot jump out of try or catch. Set a flag, and jump after it.";
};

const imports: Rule = (node, { checker }) => {
  const symbol = ts.isImportSpecifier(node) && checker.getSymbolAtLocation(node.name);
  const declaration = symbol && checker.getAliasedSymbol(symbol).valueDeclaration;
  return (
    declaration &&
    (ts.getCombinedNodeFlags(declaration) & ts.NodeFlags.BlockScoped) === ts.NodeFlags.Let &&
    "Lua copies what it imports, and this is a let. Use import * as, or export a const."
  );
};

export const LANGUAGE_RULES = [syntax, jumps, library, imports];
