/** Makes a script's operators call library/operators.ts, as `$op`, since V8's own convert differently. */
import type {
  AnyNode,
  AssignmentExpression,
  Identifier,
  MemberExpression,
  Node,
  Program,
} from "acorn";
import { fullAncestor } from "acorn-walk";
import { memberName, numberIn } from "../../../toolchain/syntax-tree.js";
import type { Insertions } from "./insertions.js";
import { BINARY, UNARY } from "./library/operators.js";

/** What may lie between an operand and its operator. */
const PADDING = /(?:[\s)]|\/\*[\s\S]*?\*\/|\/\/.*)*/y;
/** With `new`, these give a plain value on Espruino. */
const UNBOXED = ["Boolean", "Number", "String"];

export function callOperators(tree: Program, insertions: Insertions, free: Set<Node>): void {
  /** Overwrites the token after a node, and gives its offset. */
  const replaceAfter = (node: Node, token: string, text: string): number => {
    PADDING.lastIndex = node.end;
    PADDING.test(insertions.source);
    insertions.overwrite(PADDING.lastIndex, text.padEnd(token.length));
    return PADDING.lastIndex;
  };

  const nameOf = (node: Identifier): string => (free.has(node) ? "$scope." : "") + node.name;

  const toPlace = (member: MemberExpression): void => {
    const { object, property, computed } = member;
    replaceAfter(object, ".", ",");
    if (computed) insertions.overwrite(member.end - 1, " ");
    insertions.surround(property, computed ? "(" : '"', computed ? ")" : '"');
    insertions.surround(member, " $op.at(", ")");
  };

  const assign = ({ left, operator, end }: AssignmentExpression): void => {
    const binary = operator.slice(0, -1);
    const combine = `$op["${binary}"]`;
    if (binary && !(binary in BINARY)) return;
    if (isPlace(left)) {
      toPlace(left);
      const start = replaceAfter(left, operator, "");
      insertions.surround({ start, end }, binary ? `.update(${combine},` : ".set(", ")");
    } else if (binary && left.type === "Identifier") {
      const start = replaceAfter(left, operator, "=") + 1;
      insertions.surround({ start, end }, `${combine}(${nameOf(left)},`, ")");
    }
  };

  fullAncestor(tree, (node, _state, ancestors) => {
    switch (node.type) {
      case "BinaryExpression":
        if (!(node.operator in BINARY)) return;
        replaceAfter(node.left, node.operator, ",");
        return insertions.surround(node, ` $op["${node.operator}"](`, ")");
      case "AssignmentExpression":
        return assign(node);
      case "UnaryExpression":
        if (node.operator in UNARY && numberIn(node.argument) === undefined) {
          const operand = { start: node.start + 1, end: node.end };
          insertions.surround(operand, `$op.unary["${node.operator}"](`, ")");
        } else if (node.operator === "delete" && isPlace(node.argument)) {
          toPlace(node.argument);
          insertions.overwrite(node.start, "      ");
          insertions.surround(node, "", ".remove()");
        }
        return;
      case "UpdateExpression":
        if (isPlace(node.argument)) {
          toPlace(node.argument);
          insertions.surround(node.argument, "", ".count");
        } else if (node.argument.type === "Identifier") {
          const name = nameOf(node.argument);
          insertions.surround(node, ` $op.second(${name}=$op.number(${name}),`, ")");
        }
        return;
      case "MemberExpression":
        if (node.computed && node.property.type !== "Literal") {
          insertions.surround(node.property, "$op.key((", "))");
        } else if (memberName(node) === "name" && isPlainRead(node, ancestors as AnyNode[])) {
          insertions.surround(node.object, " $op.named((", "))");
        }
        return;
      case "TemplateLiteral":
        for (const part of node.expressions) insertions.surround(part, "$op.text((", "))");
        return;
      case "ForInStatement":
        replaceAfter(node.left, "in", "of");
        return insertions.surround(node.right, " $op.keys((", "))");
      case "ObjectExpression": {
        const keys = node.properties.flatMap(literalKey);
        if (!keys.some((key) => /^\d+$/.test(key))) return;
        return insertions.surround(node, " $op.ordered(", `,${JSON.stringify(keys)})`);
      }
      case "NewExpression": {
        const { callee } = node;
        if (callee.type !== "Identifier" || !UNBOXED.includes(callee.name)) return;
        if (free.has(callee) && node.end > callee.end) insertions.overwrite(node.start, "   ");
        return;
      }
      case "CatchClause":
        if (node.param?.type !== "Identifier") return;
        return insertions.begin(node.body, `$op.caught(${node.param.name});`);
    }
  });
}

function isPlace(node: AnyNode): node is MemberExpression {
  if (node.type !== "MemberExpression") return false;
  return node.object.type !== "Super" && node.property.type !== "PrivateIdentifier";
}

function isPlainRead(member: MemberExpression, ancestors: AnyNode[]): boolean {
  const parent = ancestors.at(-2);
  const isTarget = parent?.type === "AssignmentExpression" && parent.left === member;
  const followsNew = ancestors.some(
    (each) => each.type === "NewExpression" && each.callee.start === member.start,
  );
  return isPlace(member) && !isTarget && !followsNew && !isInChain(member);
}

/** A call around it would cut a `?.` short. */
function isInChain(node: AnyNode): boolean {
  if (node.type === "MemberExpression") return node.optional || isInChain(node.object);
  return node.type === "CallExpression" && (node.optional || isInChain(node.callee));
}

function literalKey(property: AnyNode): string[] {
  if (property.type !== "Property" || property.computed) return [];
  const { key } = property;
  return [key.type === "Identifier" ? key.name : String((key as { value?: unknown }).value)];
}
