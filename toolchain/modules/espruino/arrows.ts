/** Arrow functions save a module a tenth of its bytes. Those without `this` cost no variable. */
import type { AnyNode, Function as FunctionNode, Program, Statement } from "acorn";
import { isEspruinoGlobal } from "../../boards/espruino-library.js";
import { analyseScopes, nodeAt, nodesOf, replaceNode } from "../../syntax-tree.js";

/** The functions must have been hoisted already. */
export function useArrows(program: Program): void {
  const nodes = nodesOf(program);
  const { referenceAt } = analyseScopes(program);
  // An arrow cannot be constructed, and there is no telling which function `new` will be given.
  const constructs = (node: AnyNode): boolean =>
    node.type === "NewExpression" && referenceAt(node.callee)?.resolved !== null;
  if (nodes.some(constructs)) return;

  for (const node of nodes) {
    if (node.type === "Program" || node.type === "BlockStatement") {
      node.body = declareAsArrows(node.body as Statement[]);
    }
  }
  const accessors = nodes.flatMap((node): AnyNode[] =>
    node.type === "Property" && node.kind !== "init" ? [node.value] : [],
  );
  for (const node of nodesOf(program)) {
    if (node.type !== "FunctionExpression" || node.id || accessors.includes(node)) continue;
    if (canBeArrow(node)) replaceNode(node, { type: "ArrowFunctionExpression", ...partsOf(node) });
  }
}

/** Turns `function a(){} function b(){} var c` into `var a=function(){},b=function(){},c`. */
function declareAsArrows(body: Statement[]): Statement[] {
  const functions = body.filter((each) => each.type === "FunctionDeclaration").filter(canBeArrow);
  if (functions.length === 0) return body;
  const rest = body.filter((each) => !functions.includes(each as never));
  const declarations = functions.map((each) =>
    nodeAt(each, {
      type: "VariableDeclarator",
      id: each.id,
      init: nodeAt(each, { type: "FunctionExpression", ...partsOf(each) }),
    }),
  );
  const index = body.indexOf(functions[0]);
  const next = rest[index];
  const joined = next?.type === "VariableDeclaration" ? next.declarations : [];
  const fields = { type: "VariableDeclaration", kind: "var" };
  const declaration = { ...fields, declarations: [...declarations, ...joined] };
  return rest.toSpliced(index, joined.length > 0 ? 1 : 0, nodeAt(functions[0], declaration));
}

function partsOf({ params, body }: FunctionNode): object {
  return { params, body, async: false, generator: false };
}

function canBeArrow({ params, body }: FunctionNode): boolean {
  // Espruino evaluates an arrow's parameters before it sees the `=>`, so `E` would be its own E.
  if (params.some((each) => each.type === "Identifier" && isEspruinoGlobal(each.name)))
    return false;
  return !nodesOf(body).some(
    (node) =>
      node.type === "ThisExpression" || (node.type === "Identifier" && node.name === "arguments"),
  );
}
