/** Finds the rare forms that would run, but with another meaning, and that no mend covers. */
import type {
  AnyNode,
  ForStatement,
  Function as FunctionNode,
  MethodDefinition,
  Property,
  PropertyDefinition,
  SwitchStatement,
} from "acorn";
import { contains, memberName, nodesOf, objectName, type Scopes } from "../../syntax-tree.js";
import { definitionOf, keyName } from "./mend/reading.js";

type Member = Property | MethodDefinition | PropertyDefinition;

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
    case "Property":
    case "MethodDefinition":
    case "PropertyDefinition":
      return definesOwnProto(node as Member)
        ? "On Espruino a member named __proto__ is always the prototype. Use another name."
        : undefined;
    default:
      return listedBy(node).some((each) => isClassOrPrototype(each, scopes))
        ? "Espruino lists a class's methods among its keys. Keep the values in a plain object."
        : undefined;
  }
}

/** Only `__proto__: value` in a literal means the prototype. */
function definesOwnProto(node: Member): boolean {
  if (keyName(node.key, node.computed) !== "__proto__") return false;
  if (node.type !== "Property") return true;
  return node.computed || node.shorthand || node.method || node.kind !== "init";
}

/** The values whose keys the node goes through. */
function listedBy(node: AnyNode): AnyNode[] {
  if (node.type === "ForInStatement") return [node.right];
  if (node.type === "ObjectExpression") {
    return node.properties.flatMap((each) => (each.type === "SpreadElement" ? each.argument : []));
  }
  if (node.type !== "CallExpression" || objectName(node.callee) !== "Object") return [];
  const method = memberName(node.callee) ?? "";
  if (method === "assign") return node.arguments.slice(1);
  return ["keys", "values", "entries"].includes(method) ? node.arguments : [];
}

function isClassOrPrototype(node: AnyNode, scopes: Scopes): boolean {
  const isPrototype = node.type === "MemberExpression" && memberName(node) === "prototype";
  return definitionOf(isPrototype ? node.object : node, scopes).type.startsWith("Class");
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
