/**
 * Espruino's `sort` shuffles ties, and it lists keys such as "7" where they were added, not first. A
 * reducer would then part from Node's. Both mends cost time, so only an app with a replica has them.
 */
import type { AnyNode, Program } from "acorn";
import {
  analyseScopes,
  memberName,
  nodesOf,
  objectName,
  replaceNode,
} from "../../../syntax-tree.js";
import { codeAt, sitesOf } from "./editor.js";

const LISTS_KEYS = /^(keys|values|entries)$/;

export function mendOrders(program: Program, prefix: string): void {
  if (!nodesOf(program).some((node) => memberName(node) === "replicate")) return;
  const scopes = analyseScopes(program);
  const ordered = (object: AnyNode): never => codeAt(object)`${prefix}ordered(${object})` as never;
  for (const { node } of sitesOf(program)) {
    if (node.type === "ForInStatement") node.right = ordered(node.right);
    if (node.type !== "CallExpression" || node.callee.type !== "MemberExpression") continue;
    const { callee, arguments: given } = node;
    const name = memberName(callee) ?? "";
    const isOfObject =
      objectName(callee) === "Object" && !scopes.referenceAt(callee.object)?.resolved;
    if (isOfObject && LISTS_KEYS.test(name) && given.length > 0) {
      given[0] = ordered(given[0]);
    } else if (name === "sort" && given.length <= 1) {
      replaceNode(node, codeAt(node)`${prefix}sort(${callee.object}, ${given[0] ?? "void 0"})`);
    }
  }
}
