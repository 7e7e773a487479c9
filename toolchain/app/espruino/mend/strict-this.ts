/** Espruino has no strict mode, so a plain call's `this` is `global`, and never `undefined`. */
import { originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import type { AnyNode, Program } from "acorn";
import { replaceNode, startOf } from "../../../syntax-tree.js";
import { codeAt, type Site, sitesOf } from "./editor.js";

/** Only code that tests `this` is mended, since every method would pay for the rest. */
export function mendStrictThis(program: Program, sourceMap: string, modulePaths: string[]): void {
  const map = new TraceMap(sourceMap);
  for (const site of sitesOf(program)) {
    const { node, ancestors } = site;
    if (node.type !== "ThisExpression" || !isTested(site)) continue;
    const { source } = originalPositionFor(map, startOf(node));
    if (ancestors.some(startsStrictCode) || modulePaths.includes(source ?? "")) {
      replaceNode(node, codeAt(node)`this === global ? void 0 : this`);
    }
  }
}

function isTested({ node, parent }: Site): boolean {
  if (parent.type === "MemberExpression") return parent.optional;
  if (parent.type === "BinaryExpression") return /^[=!]=/.test(parent.operator);
  if (parent.type === "LogicalExpression") return parent.left === node;
  return parent.type === "UnaryExpression" || ("test" in parent && parent.test === node);
}

function startsStrictCode(node: AnyNode): boolean {
  if (node.type !== "Program" && node.type !== "BlockStatement") return node.type === "ClassBody";
  return node.body.some((each) => "directive" in each && each.directive === "use strict");
}
