/** Savings for driftlock's own modules that a general minifier cannot know to be safe. */
import type { AnyNode, Program, VariableDeclaration, VariableDeclarator } from "acorn";
import {
  analyseScopes,
  memberName,
  nodeAt,
  nodesOf,
  objectName,
  replaceNode,
} from "../../syntax-tree.js";

/** An alias costs two variables, so it must save a fair number of bytes. */
const ALIASED_USES_MIN = 5;

/** `Math.min` becomes a module variable, which is shorter and spares Espruino two searches. */
export function aliasMath(program: Program): void {
  const usesByName = new Map<string, AnyNode[]>();
  for (const node of nodesOf(program)) {
    const name = objectName(node) === "Math" ? memberName(node) : undefined;
    if (name) usesByName.set(name, [...(usesByName.get(name) ?? []), node]);
  }
  for (const [name, uses] of usesByName) {
    if (uses.length < ALIASED_USES_MIN) continue;
    const id = { type: "Identifier", name: `Math$${name}` };
    program.body.unshift(declare(program, [declarator(program, id, { ...uses[0] })]));
    for (const use of uses) replaceNode(use, id);
  }
}

/** `(a, b) => f(a, b)` becomes `f`, if that is a declared function with as many parameters. */
export function dropForwarders(program: Program): void {
  const scopes = analyseScopes(program);
  for (const node of nodesOf(program)) {
    if (node.type !== "ArrowFunctionExpression" || node.body.type !== "CallExpression") continue;
    const { callee, arguments: passed } = node.body;
    const target = scopes.referenceAt(callee)?.resolved?.defs[0].node;
    if (target?.type !== "FunctionDeclaration" || target.params.length !== passed.length) continue;
    if (namesIn(passed) === namesIn(node.params)) replaceNode(node, callee);
  }
}

function namesIn(nodes: AnyNode[]): string {
  return nodes.map((node) => (node.type === "Identifier" ? node.name : node.start)).join();
}

/** The minifier is told to leave this name free. */
export const UNDEFINED_ALIAS = "U";

/** `void 0` becomes a variable that is never set. It runs last, or the minifier would undo it. */
export function aliasUndefined(program: Program): void {
  const nodes = nodesOf(program);
  const uses = nodes.filter(
    (node) =>
      node.type === "UnaryExpression" &&
      node.operator === "void" &&
      node.argument.type === "Literal",
  );
  if (uses.length < 2 || nodes.some((node) => namesIn([node]) === UNDEFINED_ALIAS)) return;
  const id = { type: "Identifier", name: UNDEFINED_ALIAS };
  for (const use of uses) replaceNode(use, id);
  const [first] = program.body;
  const alias = declarator(program, id, null);
  if (first?.type === "VariableDeclaration") first.declarations.unshift(alias);
  else program.body.unshift(declare<VariableDeclaration>(program, [alias]));
}

function declarator(origin: AnyNode, id: object, init: object | null): VariableDeclarator {
  return nodeAt(origin, { type: "VariableDeclarator", id, init });
}

function declare<Made extends AnyNode>(origin: AnyNode, declarations: VariableDeclarator[]): Made {
  return nodeAt(origin, { type: "VariableDeclaration", kind: "var", declarations });
}
