/** What an app's syntax shows of its values, for the checks and the mends alike. */
import type { AnyNode, Function as FunctionNode } from "acorn";
import { nodesOf, type Scopes } from "../../../syntax-tree.js";

export function isFunction(node: AnyNode): node is AnyNode & FunctionNode {
  return /^(FunctionDeclaration|(Arrow)?FunctionExpression)$/.test(node.type);
}

/** The nodes that run with `root`. Those of a function that it only defines are left out. */
export function ownNodesOf(root: AnyNode): AnyNode[] {
  const nodes = nodesOf(root);
  const deferred = new Set(nodes.filter(isFunction).flatMap(nodesOf));
  return nodes.filter((node) => !deferred.has(node));
}

/** What a name stands for, if only its declaration sets it. Otherwise the node itself. */
export function definitionOf(node: AnyNode, scopes: Scopes): AnyNode {
  const variable = scopes.referenceAt(node)?.resolved;
  if (variable?.defs.length !== 1) return node;
  const [{ type, node: declaration }] = variable.defs;
  const isSetAgain = variable.references.some(
    (each) => each.isWrite() && !variable.identifiers.includes(each.identifier),
  );
  if (isSetAgain) return node;
  if (type === "FunctionName" || type === "ClassName") return declaration;
  if (declaration.type !== "VariableDeclarator" || declaration.id.type !== "Identifier")
    return node;
  const { init } = declaration;
  // Following only the names that stand earlier ends, even in `var a = b, b = a`.
  if (init?.type === "Identifier" && init.start < node.start) return definitionOf(init, scopes);
  return init ?? node;
}

/** The name in `x.name`, `x["name"]` or a member's declaration, unless only running tells it. */
export function keyName(key: AnyNode, isComputed: boolean): string | undefined {
  if (key.type === "Literal") return String(key.value);
  return key.type === "Identifier" && !isComputed ? key.name : undefined;
}
