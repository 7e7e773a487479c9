/** An Espruino closure keeps every variable of every function around it, used or not. */
import type { AnyNode } from "acorn";
import { nodesOf } from "../../syntax-tree.js";

/** The functions under `root` that are called where they stand, and so outlive nothing. */
export function calledOnTheSpot(root: AnyNode): AnyNode[] {
  return nodesOf(root).flatMap((node): AnyNode[] =>
    node.type === "CallExpression" && node.callee.type === "FunctionExpression"
      ? [node.callee]
      : [],
  );
}

export function makesClosure(body: AnyNode): boolean {
  const called = calledOnTheSpot(body);
  return nodesOf(body).some((node) => node.type.includes("Function") && !called.includes(node));
}

/** The body of the outermost function that holds `node`, if any does. */
export function outermostBodyAround(root: AnyNode, node: AnyNode): AnyNode | undefined {
  const bodies = nodesOf(root).flatMap((each) =>
    each.type.includes("Function") && "body" in each ? [each.body as AnyNode] : [],
  );
  return bodies.findLast((body) => nodesOf(body).includes(node));
}
