/** Rewrites the object literals that Espruino cannot read: computed keys, spread and `super`. */
import type { AnyNode, MemberExpression, ObjectExpression, Property } from "acorn";
import { memberName, nodeAt, replaceNode } from "../../../syntax-tree.js";
import { isFunction } from "./reading.js";
import { blockAt, codeAt, type Site, sequenceAt, sitesOf, type Temporaries } from "./editor.js";

/** Espruino reads an accessor's name only if it is an identifier. */
const RESERVED = new Set(
  `break case catch class const continue debugger default delete do else extends false finally
  for function if in instanceof let new null of return static super switch this throw true try
  typeof undefined var void while`.split(/\s+/),
);

/** `{ a, [k]: v, ...b }` becomes `(t = { a }, t[k] = v, assign(t, b), t)`. */
export function buildInSteps(
  site: Site<ObjectExpression>,
  temporaries: Temporaries,
  prefix: string,
): void {
  const { node, ancestors } = site;
  const first = node.properties.findIndex((each) => each.type !== "Property" || !isPlain(each));
  const code = codeAt(node);
  // Methods that use `super` need a variable of their object's own.
  const home = `${prefix}home`;
  const hasSuper = node.properties.filter((each) => resolveSuper(each, home, prefix)).length > 0;
  if (first < 0 && !hasSuper) return;
  const hasBody = !hasSuper && hasBodyForTemporaries(node, ancestors);
  const object = hasBody ? temporaries.at(site)() : home;
  const steps = node.properties.splice(first < 0 ? node.properties.length : first).map((each) => {
    if (each.type !== "Property") return codeAt(each)`${prefix}assign(${object}, ${each.argument})`;
    const isName = !each.computed && each.key.type === "Identifier";
    const key = isName ? JSON.stringify((each.key as { name: string }).name) : each.key;
    return each.kind === "init"
      ? codeAt(each)`${object}[${key}] = ${each.value}`
      : codeAt(each)`${prefix}accessor(${object}, ${key}, "${each.kind}", ${each.value})`;
  });
  const built = sequenceAt(node, [code`${object} = ${node}`, ...steps, code`${object}`]);
  replaceNode(node, hasBody ? built : code`((${object}) => ${built})()`);
}

function isPlain({ computed, kind, key }: Property): boolean {
  return !computed && (kind === "init" || (key.type === "Identifier" && !RESERVED.has(key.name)));
}

/** Rewrites `super` in a method of a literal, and tells whether there was any. */
function resolveSuper(property: AnyNode, home: string, prefix: string): boolean {
  if (property.type !== "Property" || (!property.method && property.kind === "init")) return false;
  const uses = sitesOf(property.value as never).filter(
    ({ node, ancestors }) =>
      node.type === "MemberExpression" &&
      node.object.type === "Super" &&
      !ancestors.some((each) => each.type === "ClassBody"),
  );
  for (const { node, parent } of uses as Site<MemberExpression>[]) {
    const code = codeAt(node);
    const key = node.computed ? node.property : JSON.stringify(memberName(node));
    if (parent.type === "CallExpression" && parent.callee === node) {
      const method = code`${prefix}get(${home}.__proto__, ${key}, this)`;
      parent.callee = code`${method}.call` as never;
      Object.assign(parent.callee, { optional: parent.optional });
      parent.optional = false;
      parent.arguments.unshift(code`this` as never);
    } else {
      replaceNode(node, code`${prefix}update(${home}.__proto__, ${key}, this)._`);
    }
  }
  return uses.length > 0;
}

/** A parameter's default and a field's value have none. A short arrow is given one. */
function hasBodyForTemporaries(node: AnyNode, ancestors: AnyNode[]): boolean {
  const at = ancestors.findLastIndex(
    (each) => isFunction(each) || each.type === "PropertyDefinition",
  );
  if (at < 0) return true;
  const owner = ancestors[at];
  if (!isFunction(owner) || owner.params.includes((ancestors[at + 1] ?? node) as never)) {
    return false;
  }
  if (owner.body.type !== "BlockStatement") {
    const returned = nodeAt(owner, { type: "ReturnStatement", argument: owner.body });
    Object.assign(owner, { expression: false, body: blockAt(owner)`${returned};` });
  }
  return true;
}
