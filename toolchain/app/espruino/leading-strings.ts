/**
 * Espruino reads the token after a block that it skips while it is still skipping, and a string that is
 * read so is empty. In `if (x) {…} "a" == y && f()`, which a minifier likes to write, the test then fails.
 */
import type { AnyNode, Expression, Program } from "acorn";
import { nodeAt, nodesOf } from "../../syntax-tree.js";

/** Starts each such statement with `0,`, since the printer would drop a `;`. */
export function guardLeadingStrings(program: Program): void {
  for (const node of nodesOf(program)) {
    const statements = statementsIn(node);
    for (const [at, statement] of statements.entries()) {
      if (statement.type !== "ExpressionStatement" || !startsWithString(statement.expression))
        continue;
      if (at === 0 || !endsWithBlock(statements[at - 1])) continue;
      const expressions = [nodeAt(statement, { type: "Literal", value: 0 }), statement.expression];
      statement.expression = nodeAt<Expression>(statement, {
        type: "SequenceExpression",
        expressions,
      });
    }
  }
}

function statementsIn(node: AnyNode): AnyNode[] {
  if (node.type === "Program" || node.type === "BlockStatement") return node.body;
  return node.type === "SwitchCase" ? node.consequent : [];
}

function endsWithBlock(node: AnyNode): boolean {
  if (node.type === "IfStatement") return endsWithBlock(node.alternate ?? node.consequent);
  if (/^(For|ForIn|ForOf|While)Statement$/.test(node.type) && "body" in node) {
    return endsWithBlock(node.body as AnyNode);
  }
  return /^(Block|Try|Switch)Statement$/.test(node.type);
}

function startsWithString(node: AnyNode): boolean {
  switch (node.type) {
    case "Literal":
      return typeof node.value === "string";
    case "AssignmentExpression":
    case "BinaryExpression":
    case "LogicalExpression":
      return startsWithString(node.left);
    case "ConditionalExpression":
      return startsWithString(node.test);
    case "SequenceExpression":
      return startsWithString(node.expressions[0]);
    case "CallExpression":
      return startsWithString(node.callee);
    case "MemberExpression":
      return startsWithString(node.object);
    default:
      return false;
  }
}
