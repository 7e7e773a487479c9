/** Finds the rare forms that would run, but with another meaning, and that no mend covers. */
import type { AnyNode, ForStatement, Function as FunctionNode, SwitchStatement } from "acorn";
import { contains, memberName, nodesOf, type Scopes } from "../../syntax-tree.js";
import { isFunction } from "./mend/editor.js";

export function meaningProblem(node: AnyNode, scopes: Scopes): string | undefined {
  switch (node.type) {
    case "FunctionDeclaration":
    case "FunctionExpression":
      return tiesArguments(node, scopes)
        ? "Espruino does not tie arguments to the parameters. Assign to a new variable instead."
        : undefined;
    case "ForStatement":
      return capturesCounterInHead(node, scopes)
        ? "A function in the head of a for cannot use its let counter. Move it into the body."
        : undefined;
    case "SwitchStatement":
      return sharesFunction(node, scopes)
        ? "A function declared in one case cannot be used in another. Move it above the switch."
        : undefined;
    case "MethodDefinition":
      return node.kind === "constructor" ? constructorProblem(node.value) : undefined;
    case "NewExpression": {
      const made = scopes.referenceAt(node.callee)?.resolved?.defs[0]?.node;
      return made?.type === "FunctionDeclaration" ? constructorProblem(made) : undefined;
    }
    default:
      return undefined;
  }
}

function constructorProblem({ body }: FunctionNode): string | undefined {
  const nodes = nodesOf(body);
  const inner = nodes.filter(isFunction);
  const returnsPrimitive = nodes.some(
    (node) =>
      node.type === "ReturnStatement" &&
      /^(Literal|TemplateLiteral|BinaryExpression)$/.test(node.argument?.type ?? "") &&
      !inner.some((each) => contains(each, node)),
  );
  return returnsPrimitive
    ? "On Espruino, new gives whatever the constructor returns. Return nothing, or throw."
    : undefined;
}

function capturesCounterInHead(loop: ForStatement, scopes: Scopes): boolean {
  if (loop.init?.type !== "VariableDeclaration" || loop.init.kind !== "let") return false;
  return scopes
    .declaredBy(loop.init)
    .some(({ references, scope }) =>
      references.some(
        ({ from, identifier }) =>
          from.variableScope !== scope.variableScope &&
          !contains(loop.body, identifier) &&
          !isCalledAtOnce(from.variableScope.block, loop),
      ),
    );
}

/** A callback of an array's method, as in `i < list.filter((x) => x > i).length`. */
function isCalledAtOnce(callback: AnyNode, loop: ForStatement): boolean {
  return nodesOf(loop).some(
    (node) =>
      node.type === "CallExpression" &&
      node.arguments[0] === callback &&
      /^(every|filter|find|findIndex|forEach|map|reduce|some)$/.test(memberName(node.callee) ?? ""),
  );
}

/** The bundler has made each function of a case a `let`, which only that case sets. */
function sharesFunction({ cases }: SwitchStatement, scopes: Scopes): boolean {
  return cases.some((arm) =>
    arm.consequent.some(
      (statement) =>
        statement.type === "VariableDeclaration" &&
        statement.kind === "let" &&
        statement.declarations[0].init?.type === "FunctionExpression" &&
        scopes
          .declaredBy(statement)
          .some(({ references }) => references.some((each) => !contains(arm, each.identifier))),
    ),
  );
}

/** Whether a function could see that `arguments[0]` and its first parameter are one variable. */
function tiesArguments(node: AnyNode & FunctionNode, scopes: Scopes): boolean {
  if (node.params.some((each) => each.type !== "Identifier")) return false;
  const params = scopes.declaredBy(node).filter(({ defs }) => defs[0].type === "Parameter");
  if (params.length === 0 || params[0].scope.isStrict) return false;
  const own = params[0].scope.variables.find(({ name }) => name === "arguments");
  if (!own?.references.length) return false;
  const uses = new Set<AnyNode>(own.references.map((each) => each.identifier));
  for (const each of nodesOf(node.body)) {
    if (each.type === "MemberExpression" && memberName(each) === "length") uses.delete(each.object);
    const target =
      each.type === "UpdateExpression"
        ? each.argument
        : each.type === "AssignmentExpression" && each.left;
    if (target && target.type === "MemberExpression" && uses.has(target.object)) return true;
  }
  return (
    uses.size > 0 && params.some(({ references }) => references.some((each) => each.isWrite()))
  );
}
