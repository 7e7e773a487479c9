/** A function costs five variables and one for each parameter, even if it runs once a week. */
import type { FunctionDeclaration, Program, Statement } from "acorn";
import { analyseScopes, nodeAt, replaceNode } from "../../syntax-tree.js";

const MAKER = "makeCold$";
const INDEX = "coldIndex$";
/** The maker costs as much as one of them, and each use a few bytes. Fewer are not worth that. */
const GATHERED_MIN = 7;

/**
 * Puts the `cold` functions inside one that makes them, and turns each use into `makeCold(3)`. One then
 * costs nothing until it is called or handed on. The price is time, since Espruino reads through all
 * of them, and that it is a new function at each use.
 */
export function gatherCold(program: Program, cold: string[]): void {
  const gathered = analyseScopes(program).top.variables.filter(
    ({ name, defs }) => cold.includes(name) && defs[0]?.node.type === "FunctionDeclaration",
  );
  if (gathered.length < GATHERED_MIN) return;
  const named = (name: string): object => ({ type: "Identifier", name });
  const branches = gathered.map(({ defs, references }, value) => {
    const index = { type: "Literal", value };
    for (const { identifier } of references) {
      const making = { type: "CallExpression", callee: named(MAKER), arguments: [{ ...index }] };
      replaceNode(identifier, making);
    }
    const declaration = defs[0].node as FunctionDeclaration;
    const { params, body } = declaration;
    replaceNode(declaration, { type: "EmptyStatement" });
    const argument = { type: "FunctionExpression", id: null, params, body };
    const consequent = { type: "ReturnStatement", argument };
    const test = { type: "BinaryExpression", operator: "==", left: named(INDEX), right: index };
    return value === gathered.length - 1 ? consequent : { type: "IfStatement", test, consequent };
  });
  program.body.unshift(
    nodeAt<Statement>(program, {
      type: "FunctionDeclaration",
      id: named(MAKER),
      params: [named(INDEX)],
      body: { type: "BlockStatement", body: branches },
    }),
  );
}
