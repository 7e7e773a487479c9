/**
 * The core has no globals: it hands its `state` and `port` from function to function. A board has
 * only one of each, so this pass turns their fields into module variables and drops the handing.
 * That saves about a tenth of a module's bytes and variables, and lets the minifier inline the port.
 *
 * The names are the contract. Any use that is not a field access, a declaration, or an argument
 * for a parameter of the same name fails the build.
 */
import type { AnyNode, Expression, ObjectExpression, Program, Property } from "acorn";
import { fullAncestor } from "acorn-walk";
import { memberName, nodeAt, nodesOf, replaceNode } from "../../syntax-tree.js";

/** `running` is where a port keeps the state. The bundler numbers names that would clash. */
const SINGLETON = /^(state|port|running)\d*$/;

export function dissolveSingletons(program: Program): void {
  const fields = new Map<string, Expression | null>();
  const aliases = new Map<string, Expression>();
  const parameters = singletonParameters(program);

  function variableFor(owner: string, field: string, origin: AnyNode): Expression {
    const name = `${owner}$${field}`;
    if (!fields.has(name)) fields.set(name, null);
    return nodeAt(origin, { type: "Identifier", name });
  }

  /** What is left to run of `owner = value`. */
  function initialise(owner: string, value: Expression): Expression[] {
    if (value.type !== "ObjectExpression") return singletonIn(value) ? [] : [value];
    return propertiesOf(value).flatMap(([field, init]) => {
      if (SINGLETON.test(field)) return initialise(field, init);
      // A port's function needs no second name.
      if (owner === "port" && init.type === "Identifier") {
        aliases.set(`port$${field}`, init);
        return [];
      }
      const left = variableFor(owner, field, init);
      if (!isInert(init, owner)) {
        return [nodeAt(init, { type: "AssignmentExpression", operator: "=", left, right: init })];
      }
      fields.set(`${owner}$${field}`, init);
      return [];
    });
  }

  // Children come first, so a field access is a plain variable by the time its parent is seen.
  fullAncestor(program, (node) => {
    if (node.type === "MemberExpression") {
      const [owner, field] = [singletonIn(node.object), memberName(node)];
      if (owner === undefined || field === undefined) return;
      const name = SINGLETON.test(field) ? field : undefined;
      replaceNode(node, name ? { type: "Identifier", name } : variableFor(owner, field, node));
    } else if (node.type === "CallExpression") {
      const passed = node.arguments.map(singletonIn);
      const expected = parameters.get(node.callee.type === "Identifier" ? node.callee.name : "");
      if (String(passed.filter(Boolean)) !== String(expected ?? [])) {
        throw new Error(`A call on bundle line ${node.loc?.start.line} renames a singleton`);
      }
      node.arguments = node.arguments.filter((_, index) => !passed[index]);
    } else if (node.type === "FunctionDeclaration") {
      node.params = node.params.filter((each) => !singletonIn(each));
    } else if (node.type === "ReturnStatement") {
      if (node.argument && singletonIn(node.argument)) node.argument = null;
    } else if (node.type === "AssignmentExpression") {
      const owner = singletonIn(node.left);
      if (owner) replaceNode(node, sequence(initialise(owner, node.right), node));
    } else if (node.type === "VariableDeclaration") {
      const [{ id, init }] = node.declarations;
      const owner = singletonIn(id);
      if (!owner) return;
      const expression = sequence(init ? initialise(owner, init) : [], node);
      replaceNode(node, { type: "ExpressionStatement", expression });
    }
  });

  for (const node of nodesOf(program)) {
    const alias = node.type === "Identifier" && aliases.get(node.name);
    if (alias) replaceNode(node, alias);
  }
  const escaped = nodesOf(program).find(singletonIn);
  if (escaped) throw new Error(`A singleton escapes on bundle line ${escaped.loc?.start.line}`);
  const declarations = [...fields].map(([name, init]) =>
    nodeAt(program, { type: "VariableDeclarator", id: { type: "Identifier", name }, init }),
  );
  if (declarations.length === 0) return;
  program.body.unshift(nodeAt(program, { type: "VariableDeclaration", kind: "var", declarations }));
}

function singletonIn(node: AnyNode): string | undefined {
  return node.type === "Identifier" ? SINGLETON.exec(node.name)?.[1] : undefined;
}

/** For each declared function, the singletons that it takes, in order. A port may rename it. */
function singletonParameters(program: Program): Map<string, (string | undefined)[]> {
  const parameters = new Map(
    nodesOf(program)
      .filter((node) => node.type === "FunctionDeclaration")
      .map(({ id, params }) => [id?.name ?? "", params.map(singletonIn).filter(Boolean)]),
  );
  for (const node of nodesOf(program)) {
    if (node.type !== "AssignmentExpression" || memberName(node.left) !== "port") continue;
    if (node.right.type !== "ObjectExpression") continue;
    for (const [field, init] of propertiesOf(node.right)) {
      if (init.type === "Identifier")
        parameters.set(`port$${field}`, parameters.get(init.name) ?? []);
    }
  }
  return parameters;
}

function propertiesOf(object: ObjectExpression): [string, Expression][] {
  return (object.properties as Property[]).map(({ key, value }) => [
    (key as { name: string }).name,
    value,
  ]);
}

/** True of a value that can as well be made when the module loads. A port is made then anyway. */
function isInert(value: Expression, owner: string): boolean {
  if (value.type === "ArrayExpression")
    return value.elements.every((each) => each?.type === "Literal");
  if (value.type === "ObjectExpression") return value.properties.length === 0;
  return value.type === "Literal" || owner === "port";
}

function sequence(expressions: Expression[], origin: AnyNode): Expression {
  return expressions.length > 0
    ? nodeAt(origin, { type: "SequenceExpression", expressions })
    : nodeAt(origin, { type: "Literal", value: 0 });
}
