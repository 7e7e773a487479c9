/** Rewrites the parts of classes and constructors that swc or Espruino would get wrong. */
import type { AnyNode, Class, Function as FunctionNode, Program, ReturnStatement } from "acorn";
import {
  analyseScopes,
  memberName,
  nodesOf,
  objectName,
  replaceNode,
} from "../../../syntax-tree.js";
import { definitionOf, ownNodesOf } from "./reading.js";
import { blockAt, codeAt } from "./editor.js";
import type { Statics } from "./helpers.js";

const IS_OBJECT = /^(This|New|Object|Array|Class|(Arrow)?Function)Expression$/;

/** This comes before swc. A marked class is one whose methods `for…in` can tell from its fields. */
export function mendClasses(program: Program, prefix: string, marksClasses: boolean): void {
  const nodes = nodesOf(program);
  const accessors = new Set(
    nodes.flatMap((node) =>
      node.type === "MethodDefinition" && /^[gs]et$/.test(node.kind) && "name" in node.key
        ? [node.key.name]
        : [],
    ),
  );
  for (const node of nodes) {
    if (node.type === "PropertyDefinition") {
      // swc would drop the field.
      node.value ??= codeAt(node)`void 0` as never;
      if (!node.computed && node.key.type === "Identifier" && accessors.has(node.key.name)) {
        node.key.name = `${prefix}field_${node.key.name}`;
      }
    } else if (node.type === "ClassDeclaration" || node.type === "ClassExpression") {
      if (marksClasses) {
        node.body.body.push(...(codeAt(node)`class { ${prefix}class() {} }` as Class).body.body);
      }
      passKeysIn(node, prefix);
    }
  }
}

/** Espruino's `new` gives whatever the constructor returns, and not only an object. */
export function mendConstructors(program: Program, prefix: string): void {
  const scopes = analyseScopes(program);
  for (const node of nodesOf(program)) {
    if (node.type === "MethodDefinition" && node.kind === "constructor") {
      for (const each of doubtfulReturnsOf(node.value)) {
        each.argument = codeAt(each)`${prefix}ifObject(${each.argument as AnyNode})` as never;
      }
    } else if (node.type === "NewExpression") {
      // A function may also be called for its value, so here the `new` is what changes.
      const made = definitionOf(node.callee, scopes);
      if (made.type !== "FunctionDeclaration" && made.type !== "FunctionExpression") continue;
      if (doubtfulReturnsOf(made).length === 0) continue;
      const list = Object.assign(codeAt(node)`[]`, { elements: node.arguments });
      replaceNode(node, codeAt(node)`${prefix}instance(${node.callee}, ${list})`);
    }
  }
}

function doubtfulReturnsOf(fn: FunctionNode): ReturnStatement[] {
  return ownNodesOf(fn.body).filter(
    (node): node is ReturnStatement =>
      node.type === "ReturnStatement" && !!node.argument && !IS_OBJECT.test(node.argument.type),
  );
}

/** A field hides a parent's accessor, which swc's assignment would call. This follows swc. */
export function defineMarkedFields(program: Program, prefix: string): void {
  const mark = `${prefix}field_`;
  for (const node of nodesOf(program)) {
    if (node.type !== "AssignmentExpression" || node.left.type !== "MemberExpression") continue;
    const name = memberName(node.left);
    if (!name?.startsWith(mark)) continue;
    const key = JSON.stringify(name.slice(mark.length));
    replaceNode(node, codeAt(node)`${prefix}set({}, ${key}, ${node.right}, ${node.left.object})`);
  }
}

/** swc would evaluate the fields' keys after the methods', and share them between classes. */
function passKeysIn(node: AnyNode & Class, prefix: string): void {
  const members = node.body.body.flatMap((each) =>
    each.type !== "StaticBlock" && each.computed && each.key.type !== "Literal" ? [each] : [],
  );
  if (!members.some((each) => each.type === "PropertyDefinition")) return;
  const code = codeAt(node);
  const keys = members.map((each) => each.key);
  const names = members.map((each, at) => {
    each.key = code`${prefix}key${String(at)}` as never;
    return `${prefix}key${at}`;
  });
  const type = { ...node, type: "ClassExpression" } as AnyNode;
  const call = Object.assign(code`((${names.join()}) => ${type})()`, { arguments: keys });
  const isDeclared = node.type === "ClassDeclaration";
  replaceNode(
    node,
    isDeclared ? blockAt(node)`let ${node.id?.name ?? ""} = ${call};`.body[0] : call,
  );
}

export function staticsOf(nodes: AnyNode[]): Statics {
  const parents = nodes
    .flatMap((node) => ("superClass" in node && node.superClass ? nodesOf(node.superClass) : []))
    .flatMap((node) => (node.type === "Identifier" ? [node.name] : []));
  const late = nodes.flatMap((node) =>
    node.type === "AssignmentExpression" && parents.includes(objectName(node.left) ?? "")
      ? (memberName(node.left) ?? [])
      : [],
  );
  const changes = (node: AnyNode): boolean =>
    node.type === "StaticBlock" ||
    (node.type === "PropertyDefinition" && node.static) ||
    (node.type === "MethodDefinition" && node.static && node.kind !== "method");
  return { canChange: late.length > 0 || nodes.some(changes), late: [...new Set(late)] };
}
