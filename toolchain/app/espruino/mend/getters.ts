/** Finds the members that may be getters, which Espruino runs too often or with the wrong `this`. */
import type { AnyNode, MemberExpression } from "acorn";
import { memberName, nodesOf, numberIn, type Scopes } from "../../../syntax-tree.js";
import { keyName } from "./reading.js";

/** The names of an app's getters, and of those that do more than read. */
export interface Getters {
  all: Set<string>;
  withEffects: Set<string>;
}

export function gettersOf(nodes: AnyNode[]): Getters {
  const getters = { all: new Set<string>(), withEffects: new Set<string>() };
  const acts = (each: AnyNode): boolean => /^(Call|New|Assignment|Update)Exp/.test(each.type);
  for (const node of nodes) {
    const [name, fn] = getterIn(node) ?? [];
    if (name === undefined || !fn) continue;
    getters.all.add(name);
    if (fn.type !== "FunctionExpression" || nodesOf(fn).some(acts)) getters.withEffects.add(name);
  }
  return getters;
}

function getterIn(node: AnyNode): [name: string | undefined, fn: AnyNode] | undefined {
  if (node.type === "Property" || node.type === "MethodDefinition") {
    return node.kind === "get" ? [keyName(node.key, node.computed), node.value] : undefined;
  }
  if (node.type !== "CallExpression" || memberName(node.callee) !== "defineProperty")
    return undefined;
  const [, key, descriptor] = node.arguments;
  for (const each of descriptor?.type === "ObjectExpression" ? descriptor.properties : []) {
    if (each.type === "Property" && keyName(each.key, each.computed) === "get") {
      return [keyName(key, true), each.value];
    }
  }
  return undefined;
}

/** `_` is the accessor through which swc updates a member of `super`. */
export function isGetter(node: MemberExpression, names: Set<string>): boolean {
  const name = keyName(node.property, node.computed);
  return name !== undefined && (names.has(name) || (name === "_" && names.size > 0));
}

/** As `isGetter`, or else the key is computed and could turn out to be one of the names. */
export function mayBeGetter(node: MemberExpression, names: Set<string>, scopes: Scopes): boolean {
  if (keyName(node.property, node.computed) !== undefined) return isGetter(node, names);
  return names.size > 0 && !isIndex(node.property, scopes);
}

/** Arithmetic, or a variable that starts as a number and is only counted, as in most loops. */
function isIndex(key: AnyNode, scopes: Scopes): boolean {
  if (key.type === "BinaryExpression" && key.operator === "+") {
    return isIndex(key.left, scopes) || isIndex(key.right, scopes);
  }
  if (/^(Binary|Update)Expression$/.test(key.type) || numberIn(key) !== undefined) return true;
  const variable = scopes.referenceAt(key)?.resolved;
  if (variable?.defs[0]?.type !== "Variable") return false;
  return variable.references.every(
    (each) => !each.isWriteOnly() || numberIn(each.writeExpr) !== undefined,
  );
}
