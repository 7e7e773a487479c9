/**
 * A built app's strings are UTF-8 bytes. Espruino's JSON escapes each byte as if it were a character,
 * and on some builds reads those bytes as Unicode, which no literal then equals.
 */
import type { Program } from "acorn";
import { analyseScopes, memberName, objectName, replaceNode } from "../../../syntax-tree.js";
import { codeAt, sitesOf } from "./editor.js";

export function mendJson(program: Program, prefix: string): void {
  const scopes = analyseScopes(program);
  for (const { node, parent } of sitesOf(program)) {
    if (node.type !== "MemberExpression" || objectName(node) !== "JSON") continue;
    const name = memberName(node);
    const isCalled = parent.type === "CallExpression" && parent.callee === node;
    const isBuiltIn = !scopes.referenceAt(node.object)?.resolved;
    if (isCalled && isBuiltIn && (name === "stringify" || name === "parse")) {
      replaceNode(node, codeAt(node)`${prefix + name}`);
    }
  }
}
