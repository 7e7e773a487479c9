/** A module's function costs some seven variables for as long as it has a name. */
import type { AnyNode, CallExpression, Expression, FunctionDeclaration, Program } from "acorn";
import { analyseScopes, nodesOf, objectName, replaceNode } from "../../syntax-tree.js";
import { makesClosure, outermostBodyAround } from "./closures.js";
import { spliceBody } from "./splice-body.js";

/** A wrapper this short is no longer than a call of it, once minified. */
const COPIED_LINE_LENGTH_MAX = 30;

/**
 * Moves a function that is called from one place to that place, and copies a very short one, or one of
 * the `copied`, to all of its calls. One that is handed on, and so outlives the call, stays, as do
 * the `unmoved`.
 */
export function sinkCalls(program: Program, unmoved: string[], copied: string[] = []): void {
  for (const { name, defs, references } of analyseScopes(program).top.variables) {
    const declaration = defs[0]?.node as FunctionDeclaration | undefined;
    if (declaration?.type !== "FunctionDeclaration") continue;
    if (unmoved.includes(name)) continue;
    // Found afresh each time, since a substitution copies calls.
    const calls = nodesOf(program).filter(
      (node): node is CallExpression =>
        node.type === "CallExpression" && isNamed(node.callee, name),
    );
    if (calls.length === 0 || calls.length < references.length) continue;
    const line = substitutableLine(declaration, calls);
    const isWorthCopying = calls.length === 1 || copied.includes(name);
    if (line && (isWorthCopying || line.end - line.start <= COPIED_LINE_LENGTH_MAX)) {
      for (const call of calls) substitute(call, declaration, structuredClone(line));
    } else if (calls.length === 1) {
      const around = outermostBodyAround(program, calls[0]);
      // The caller's closures must not come to hold this function's variables.
      const canShareFrame = !around || !makesClosure(around);
      if (!(canShareFrame && spliceBody(program, calls[0], declaration)))
        nest(calls[0], declaration);
    } else if (copied.includes(name)) {
      for (const call of calls) nest(call, structuredClone(declaration));
    } else {
      continue;
    }
    replaceNode(declaration, { type: "EmptyStatement" });
  }
}

function nest(call: CallExpression, { params, body }: FunctionDeclaration): void {
  replaceNode(call.callee, { type: "FunctionExpression", id: null, params, body });
}

/**
 * The expression of a one-line function, if it can stand in for the calls. It must use each
 * parameter once, in order and before any call of its own, so that the arguments run as they did.
 */
function substitutableLine(
  { params, body }: FunctionDeclaration,
  calls: CallExpression[],
): Expression | undefined {
  const [statement, ...rest] = body.body;
  const line = statement?.type === "ReturnStatement" ? statement.argument : undefined;
  if (!line || rest.length > 0) return undefined;
  if (calls.some((call) => call.arguments.length !== params.length)) return undefined;
  let lastUseAt = 0;
  for (const param of params) {
    const uses = usesOf(param, line);
    if (uses.length !== 1 || uses[0].start < lastUseAt) return undefined;
    lastUseAt = uses[0].start;
  }
  const reorders = (node: AnyNode): boolean =>
    node.type === "CallExpression"
      ? node.end < lastUseAt &&
        !isNamed(node.callee, "require") &&
        objectName(node.callee) !== "Math"
      : /Function|Logical|Conditional|Assignment|Update/.test(node.type);
  return nodesOf(line).some(reorders) ? undefined : line;
}

function substitute(call: CallExpression, { params }: FunctionDeclaration, line: Expression): void {
  const uses = params.map((param) => usesOf(param, line)[0]);
  for (const [index, use] of uses.entries()) replaceNode(use, call.arguments[index]);
  replaceNode(call, line);
}

function usesOf(param: AnyNode, line: Expression): AnyNode[] {
  return nodesOf(line).filter((node) => param.type === "Identifier" && isNamed(node, param.name));
}

function isNamed(node: AnyNode, name: string): boolean {
  return node.type === "Identifier" && node.name === name;
}
