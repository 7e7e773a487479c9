/** A body that stands in place of its call is read once, and needs no frame of its own. */
import type { AnyNode, CallExpression, FunctionDeclaration, Program } from "acorn";
import {
  analyseScopes,
  nodeAt,
  nodesOf,
  replaceNode,
  type Scopes,
  type Variable,
} from "../../syntax-tree.js";
import { calledOnTheSpot, makesClosure } from "./closures.js";

/**
 * Turns the statement `f(a + 1);` into `{ let f$x = a + 1; ... }`, and says whether it could. The
 * body must not return, and must make no closure, which would keep the caller's scope alive.
 */
export function spliceBody(
  program: Program,
  call: CallExpression,
  declaration: FunctionDeclaration,
): boolean {
  const { id, params, body } = declaration;
  const statement = nodesOf(program).find(
    (node) => node.type === "ExpressionStatement" && node.expression === call,
  );
  const isPlain =
    params.length === call.arguments.length && params.every(({ type }) => type === "Identifier");
  if (!statement || !isPlain || needsOwnFrame(body)) return false;

  const scopes = analyseScopes(program);
  const parameters = scopes.declaredBy(declaration).filter(({ scope }) => scope !== scopes.top);
  const locals = nodesOf(body)
    .filter(({ type }) => type === "VariableDeclarator")
    .flatMap(scopes.declaredBy);
  // Otherwise one of them could hide a variable that an argument names.
  for (const variable of [...parameters, ...locals])
    rename(variable, `${id.name}$${variable.name}`);

  const bindings = parameters.flatMap((parameter, index): AnyNode[] => {
    const init = call.arguments[index];
    const steady = steadyLocalAt(init, call, scopes);
    if (steady && !parameter.references.some((each) => each.isWrite())) {
      rename(parameter, steady.name);
      return [];
    }
    const declarations = [nodeAt(call, { type: "VariableDeclarator", id: params[index], init })];
    return [nodeAt(call, { type: "VariableDeclaration", kind: "let", declarations })];
  });
  replaceNode(statement, { type: "BlockStatement", body: [...bindings, ...body.body] });
  // Scope analysis takes a name from before a function's body to be one of its parameters' defaults.
  for (const node of nodesOf(statement)) node.range = call.range;
  return true;
}

function needsOwnFrame(body: AnyNode): boolean {
  const inner = new Set(calledOnTheSpot(body).flatMap(nodesOf));
  return makesClosure(body) || nodesOf(body).some((node) => usesFrame(node) && !inner.has(node));
}

function usesFrame(node: AnyNode): boolean {
  if (node.type === "Identifier") return node.name === "arguments";
  return node.type === "ReturnStatement" || node.type === "ThisExpression";
}

/** The variable that `node` names, if neither an argument nor the body can change it. */
function steadyLocalAt(node: AnyNode, call: CallExpression, scopes: Scopes): Variable | undefined {
  const reference = scopes.referenceAt(node);
  const variable = reference?.resolved;
  if (!variable || variable.scope === scopes.top) return undefined;
  const writes = variable.references.filter((each) => each.isWrite());
  const isSteady = writes.every(
    ({ from, identifier }) =>
      from.variableScope === reference.from.variableScope && !nodesOf(call).includes(identifier),
  );
  return isSteady ? variable : undefined;
}

function rename({ identifiers, references }: Variable, name: string): void {
  for (const use of [...identifiers, ...references.map((each) => each.identifier)]) use.name = name;
}
