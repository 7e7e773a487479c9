/** Savings for driftlock's own modules that a general minifier cannot know to be safe. */
import type {
  AnyNode,
  CallExpression,
  FunctionDeclaration,
  Program,
  VariableDeclaration,
  VariableDeclarator,
} from "acorn";
import {
  analyseScopes,
  memberName,
  nodeAt,
  nodesOf,
  objectName,
  replaceNode,
  type Scopes,
  type Variable,
} from "./syntax-tree.js";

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

/**
 * A module's function costs some seven variables for as long as it has a name. One that is called
 * from a single place moves there. One that is handed on, and so outlives the call, stays.
 */
export function sinkSingleCalls(program: Program): void {
  const scopes = analyseScopes(program);
  for (const { defs, references } of scopes.top.variables) {
    const declaration = defs[0]?.node;
    if (declaration?.type !== "FunctionDeclaration" || references.length !== 1) continue;
    // Found afresh, since a substitution copies calls.
    const calls = nodesOf(program).filter((node) => node.type === "CallExpression");
    const call = calls.find(({ callee }) => callee === references[0].identifier);
    if (!call) continue;
    const { params, body } = declaration;
    if (!substitute(call, declaration as FunctionDeclaration, scopes)) {
      replaceNode(call.callee, { type: "FunctionExpression", id: null, params, body });
    }
    replaceNode(declaration, { type: "EmptyStatement" });
  }
}

/**
 * Replaces a call of a one-line wrapper by that line. The line must make no call before it has
 * used each parameter, once and in order, so that the arguments run as they did.
 */
function substitute(call: CallExpression, callee: FunctionDeclaration, scopes: Scopes): boolean {
  const [statement, ...rest] = callee.body.body;
  const line = statement?.type === "ReturnStatement" ? statement.argument : undefined;
  if (!line || rest.length > 0 || call.arguments.length !== callee.params.length) return false;
  const uses = scopes
    .declaredBy(callee as AnyNode)
    .filter(({ defs }) => defs[0].type === "Parameter")
    .map(({ references }) => references.map(({ identifier }) => identifier));
  const isOnceInOrder = uses.every(
    (each, index) => each.length === 1 && (index === 0 || each[0].start > uses[index - 1][0].start),
  );
  if (!isOnceInOrder) return false;
  const lastUseAt = uses.at(-1)?.[0].start ?? 0;
  const reorders = (node: AnyNode): boolean =>
    node.type === "CallExpression"
      ? node.end < lastUseAt && namesIn([node.callee]) !== "require"
      : /Function|Logical|Conditional|Assignment|Update/.test(node.type);
  if (nodesOf(line).some(reorders)) return false;
  for (const [index, [use]] of uses.entries()) replaceNode(use, call.arguments[index]);
  replaceNode(call, line);
  return true;
}

/**
 * Espruino searches a scope's names in the order of their declaration. This declares first the
 * names that `clock.now()` and its callees use, which makes it a fifth faster.
 */
export function declareHotNamesFirst(program: Program): void {
  const { top, referenceAt } = analyseScopes(program);
  const usedIn = (root: AnyNode): Variable[] =>
    nodesOf(root).flatMap((node) => {
      const variable = referenceAt(node)?.resolved;
      return variable?.scope === top ? [variable] : [];
    });
  const now = nodesOf(program).find(
    (node) => node.type === "Property" && namesIn([node.key]) === "now",
  );
  const hot = (now ? usedIn(now) : []).flatMap(({ defs }) => usedIn(defs[0].node));
  const declarations = [...new Set(hot)].map(({ name }) =>
    declarator(program, { type: "Identifier", name }, null),
  );
  const [first] = program.body;
  if (first?.type === "VariableDeclaration") first.declarations.unshift(...declarations);
}

/** `void 0` becomes a variable that is never set. It runs last, or the minifier would undo it. */
export function aliasUndefined(program: Program): void {
  const nodes = nodesOf(program);
  const uses = nodes.filter(
    (node) =>
      node.type === "UnaryExpression" &&
      node.operator === "void" &&
      node.argument.type === "Literal",
  );
  if (uses.length < 2) return;
  const taken = new Set(nodes.map((node) => namesIn([node])));
  let name = "$$";
  while (taken.has(name)) name += "$";
  const id = { type: "Identifier", name };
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
