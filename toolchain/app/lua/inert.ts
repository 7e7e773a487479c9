/** Tells which expressions can be moved or dropped, because they neither act nor throw. */
import type { Expression } from "luaparse";
import { fieldOf, isGlobal } from "./syntax.js";

/** Tables that every Lua has, and whose fields have no getters. */
const LIBRARIES = ["math", "string", "table"];

/** Undefined unless it is made of literals alone, by operators that accept them. */
export function constantTypeOf(node: Expression): "number" | "string" | "boolean" | undefined {
  switch (node.type) {
    case "NumericLiteral":
      return "number";
    case "StringLiteral":
      return "string";
    case "BooleanLiteral":
      return "boolean";
    case "UnaryExpression": {
      const type = constantTypeOf(node.argument);
      if (node.operator === "not") return type && "boolean";
      return type === (node.operator === "#" ? "string" : "number") ? "number" : undefined;
    }
    case "BinaryExpression": {
      const [left, right] = [constantTypeOf(node.left), constantTypeOf(node.right)];
      if (!left || !right) return undefined;
      if (node.operator === "==" || node.operator === "~=") return "boolean";
      if (left === "boolean" || right === "boolean") return undefined;
      if (node.operator === "..") return "string";
      if (left !== right) return undefined;
      if (/^[<>]/.test(node.operator)) return "boolean";
      return left === "number" ? "number" : undefined;
    }
    default:
      return undefined;
  }
}

export function isInert(node: Expression): boolean {
  switch (node.type) {
    case "Identifier":
    case "NilLiteral":
    case "VarargLiteral":
    case "FunctionDeclaration":
      return true;
    case "LogicalExpression":
      return isInert(node.left) && isInert(node.right);
    case "MemberExpression":
      return !!fieldOf(node, (base) => LIBRARIES.some((name) => isGlobal(base, name)));
    case "TableConstructorExpression":
      // A computed key throws if it is nil or NaN.
      return node.fields.every(
        (field) =>
          isInert(field.value) &&
          (field.type !== "TableKey" || /^(String|Numeric)Literal$/.test(field.key.type)),
      );
    default:
      return constantTypeOf(node) !== undefined;
  }
}
