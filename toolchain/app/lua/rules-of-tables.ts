/** Where an array or an object would show that it is one of Lua's tables. */
import type * as TypeScript from "typescript";
import type { Node, Type } from "typescript";
import { ts } from "./compile-lua.js";
import { libraryNameOf } from "./library.js";
import { isChanged, operatorOf, partsOf } from "./value-types.js";
import { destinationOf, isCalled, isMissing, isValue, parameterOf, type Rule } from "./rule.js";

const NO_HOLES = "A Lua array cannot hold undefined, null or a hole. Use a Map, or an object.";
const ONE_KEY = 'In Lua, 1 and "1" are different keys. Use only text for keys, or only numbers.';

const arrays: Rule = (node, { checker, kinds }) => {
  if (ts.isDeleteExpression(node) && ts.isElementAccessExpression(node.expression)) {
    return kinds(node.expression.expression).includes("array") && NO_HOLES;
  }
  if (!ts.isArrayLiteralExpression(node) && !ts.isCallExpression(node) && !ts.isParameter(node)) {
    return undefined;
  }
  const isPattern = operatorOf(node.parent) === "=" && node.parent.getChildAt(0) === node;
  if (isPattern || ts.isExpressionStatement(node.parent) || kinds(node).join() !== "array")
    return undefined;
  const isEmpty = ts.isArrayLiteralExpression(node) && node.elements.length === 0;
  const type = isEmpty ? checker.getContextualType(node) : checker.getTypeAtLocation(node);
  const item = type?.getNonNullableType().getNumberIndexType();
  return item && kinds(item).some(isMissing) && NO_HOLES;
};

const keys: Rule = (node, { checker, kinds }) => {
  const mixes = (owner: Type | undefined, key: Node): boolean => {
    const type = owner?.getNonNullableType();
    if (!type) return false;
    const hasNumberKeys = type.getNumberIndexType() && !type.getStringIndexType();
    if (hasNumberKeys) return kinds(key).includes("string");
    return type.getStringIndexType() !== undefined && kinds(key).includes("number");
  };
  if (ts.isElementAccessExpression(node)) {
    return mixes(checker.getTypeAtLocation(node.expression), node.argumentExpression) && ONE_KEY;
  }
  if (ts.isPropertyAssignment(node) && !ts.isIdentifier(node.name)) {
    const type = checker.getContextualType(node.parent);
    if (ts.isComputedPropertyName(node.name)) return mixes(type, node.name.expression) && ONE_KEY;
    const hasTextKeys = type?.getStringIndexType() !== undefined;
    return (
      /^\d+$/.test(node.name.text) && hasTextKeys === ts.isNumericLiteral(node.name) && ONE_KEY
    );
  }
  if (!ts.isBinaryExpression(node) || operatorOf(node) !== "in") return undefined;
  const owner = checker.getTypeAtLocation(node.right);
  if (kinds(owner).includes("array")) return "Lua's arrays start at 1. Compare with the length.";
  if (mixes(owner, node.left)) return ONE_KEY;
  const name = ts.isStringLiteral(node.left) ? node.left.text : "";
  const mayBeMissing = partsOf(checker, owner).some((part) => {
    const field = part.getProperty(name);
    const value = field ? checker.getTypeOfSymbol(field) : part.getStringIndexType();
    return value && kinds(value).some(isMissing);
  });
  return mayBeMissing && "Lua drops a key whose value is undefined. Compare with undefined.";
};

/** Copying or listing fields misses those that are undefined or null. */
const fields: Rule = (node, { program, checker, kinds, unsetFields }) => {
  let sources: readonly Node[] = [];
  if (ts.isObjectLiteralExpression(node)) {
    sources = node.properties
      .slice(1)
      .filter(ts.isSpreadAssignment)
      .map((each) => each.expression);
  } else if (ts.isCallExpression(node)) {
    const name = libraryNameOf(program, node.expression);
    if (name === "Object.keys") sources = node.arguments;
    if (name === "Object.assign") sources = node.arguments.slice(1);
  }
  const isLost = (field: TypeScript.Symbol): boolean =>
    kinds(checker.getTypeOfSymbol(field)).some(isMissing) &&
    (!(field.flags & ts.SymbolFlags.Optional) || unsetFields.has(field.name));
  const losesField = (source: Node): boolean => {
    const type = checker.getTypeAtLocation(source).getNonNullableType();
    const value = type.getStringIndexType();
    return type.getProperties().some(isLost) || (!!value && kinds(value).some(isMissing));
  };
  return (
    sources.some(losesField) &&
    "Lua drops a field that is undefined or null. Use each field by name."
  );
};

/** Lua's arrays and text have no fields, and its empty object is also an empty array. */
const shapes: Rule = (node, { program, checker, kinds }) => {
  if (ts.isObjectBindingPattern(node) && kinds(node).some((kind) => /array|string/.test(kind))) {
    return "In Lua, an array or a text has no fields to take apart. Use .length or an index.";
  }
  if (ts.isArrayBindingPattern(node) && kinds(node).join() !== "array") {
    return "Lua takes only an array apart. Spread it first, as in [...items].";
  }
  if (!isValue(node)) return undefined;
  const callee =
    ts.isCallExpression(node.parent) &&
    !isCalled(node) &&
    libraryNameOf(program, node.parent.expression);
  if (callee === "Array.isArray" || callee === "Array.concat") {
    const mayBeBare = (part: Type): boolean =>
      /object|unknown/.test(kinds(part).join()) &&
      part.getProperties().every((field) => field.flags & ts.SymbolFlags.Optional);
    const parts = partsOf(checker, checker.getTypeAtLocation(node));
    return (
      parts.some(mayBeBare) &&
      "Lua cannot tell {} from []. Give the value a type with a required field."
    );
  }
  // Brackets, `as`, `?:` and `??` hand their own destination down, and are checked themselves.
  const isPart =
    [ts.isParenthesizedExpression, ts.isAsExpression, ts.isConditionalExpression].some((is) =>
      is(node.parent),
    ) || operatorOf(node.parent) === "??";
  if (callee || isPart || !kinds(node).some((kind) => /array|string/.test(kind))) return undefined;
  const place = destinationOf(checker, node);
  return (
    place &&
    partsOf(checker, place).some(
      (part) => kinds(part).join() === "object" && part.getProperty("length"),
    ) &&
    "In Lua, only an array's or a text's own type has a length. Use that type here."
  );
};

/** Writes to an array that `setItem` does not check, and arguments that become an array. */
const holes: Rule = (node, { checker, kinds }) => {
  if (!isValue(node)) return undefined;
  const parameter = parameterOf(checker, node);
  const isOwnRest =
    parameter?.dotDotDotToken &&
    !parameter.getSourceFile().isDeclarationFile &&
    "body" in parameter.parent &&
    parameter.parent.body;
  if (isOwnRest && kinds(node).some(isMissing)) return NO_HOLES;
  if (!ts.isElementAccessExpression(node) || !kinds(node.expression).includes("array"))
    return false;
  const { parent } = node;
  const isPattern = ts.isArrayLiteralExpression(parent) && isChanged(parent);
  const isSwap = isPattern && parent.parent.getChildAt(2).getText().includes(node.getText());
  const isDefault = isChanged(node) && /^(\?\?|\|\|)=$/.test(operatorOf(parent) ?? "");
  return (
    ((isPattern && !isSwap) || isDefault) &&
    "This could leave a hole in a Lua array. Assign the item with =."
  );
};

export const TABLE_RULES = [arrays, holes, keys, fields, shapes];
