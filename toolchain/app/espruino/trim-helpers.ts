/** Removes the bundler's helper code that an app can do without. A board would hold it in RAM. */
import { originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import type { AnyNode, Program } from "acorn";
import {
  analyseScopes,
  contains,
  memberName,
  nodesOf,
  replaceNode,
  startOf,
} from "../../syntax-tree.js";

export function trimHelpers(program: Program, sourceMap: string): void {
  unwrapImports(program);
  const map = new TraceMap(sourceMap);
  const isHelper = (id: AnyNode): boolean => originalPositionFor(map, startOf(id)).source === null;
  for (let count = Number.POSITIVE_INFINITY; program.body.length < count; ) {
    count = program.body.length;
    const { declaredBy } = analyseScopes(program);
    program.body = program.body.filter((statement) => {
      const [variable, ...others] = declaredBy(statement);
      if (!variable?.name.startsWith("_") || !isHelper(variable.identifiers[0])) return true;
      const declared =
        statement.type === "VariableDeclaration" ? [variable, ...others] : [variable];
      const uses = declared.flatMap((each) => each.references);
      return uses.some((each) => !contains(statement, each.identifier));
    });
  }
}

/** A default or namespace import of one of the board's modules is the module itself. */
function unwrapImports(program: Program): void {
  const { declaredBy, referenceAt } = analyseScopes(program);
  const nodes = nodesOf(program);
  for (const declarator of nodes) {
    if (declarator.type !== "VariableDeclarator") continue;
    const required = argumentOf(declarator.init, "__toESM");
    if (!required || !argumentOf(required, "require")) continue;
    declarator.init = required as never;
    const [module] = declaredBy(declarator);
    for (const node of nodes) {
      if (node.type !== "MemberExpression" || memberName(node) !== "default") continue;
      if (referenceAt(node.object)?.resolved === module) replaceNode(node, node.object);
    }
  }
}

function argumentOf(node: AnyNode | null | undefined, functionName: string): AnyNode | undefined {
  if (node?.type !== "CallExpression" || node.callee.type !== "Identifier") return undefined;
  return node.callee.name === functionName ? node.arguments[0] : undefined;
}
