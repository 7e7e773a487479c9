import type { AnyNode, Program } from "acorn";
import { foldPowers } from "../../app/espruino/mend/numbers.js";
import { analyseScopes, nodesOf, replaceNode } from "../../syntax-tree.js";

/**
 * Replaces a module's constant numbers and strings by their values. Terser does so only when it
 * saves bytes, but each one left costs the board a variable or two, and a search at every use.
 */
export function inlineConstants(program: Program): void {
  for (const { defs, references } of analyseScopes(program).top.variables) {
    const declarator = defs[0]?.node;
    if (declarator?.type !== "VariableDeclarator" || !declarator.init) continue;
    foldPowers(declarator.init);
    const uses = references.filter((each) => each.identifier !== declarator.id);
    if (!nodesOf(declarator.init).every(isConstant) || uses.some((each) => each.isWrite()))
      continue;
    for (const { identifier } of uses) replaceNode(identifier, declarator.init);
  }
}

function isConstant(node: AnyNode): boolean {
  if (node.type === "Literal") return !node.regex;
  return node.type === "BinaryExpression" || node.type === "UnaryExpression";
}
