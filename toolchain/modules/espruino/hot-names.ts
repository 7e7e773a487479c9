/** Espruino searches a scope's names in the order of their declaration, at every use. */
import type { AnyNode, Program, VariableDeclarator } from "acorn";
import { analyseScopes, nodesOf, objectName, type Variable } from "../../syntax-tree.js";

/**
 * Sorts the module's opening `var` statement: first the names that the `hot` methods and their
 * callees use, which makes `clock.now()` a fifth faster, and then the rest by how often the text
 * uses them.
 */
export function declareHotNamesFirst(program: Program, hot: string[]): void {
  const methods = hot.map((name) => {
    const method = nodesOf(program).find(
      (node) =>
        node.type === "Property" && node.key.type === "Identifier" && node.key.name === name,
    );
    if (!method) throw new Error(`${name} is marked "@build hot", and is no public method`);
    return method;
  });
  const [first] = program.body;
  if (first?.type !== "VariableDeclaration") return;
  const { top, referenceAt, declaredBy } = analyseScopes(program);
  const usedIn = (root: AnyNode): Variable[] =>
    nodesOf(root).flatMap((node) => {
      const variable = referenceAt(node)?.resolved;
      return variable?.scope === top ? [variable] : [];
    });
  const usedByHot = new Set(
    methods.flatMap(usedIn).flatMap(({ defs }) => defs.flatMap(({ node }) => usedIn(node))),
  );
  const heatOf = (declarator: VariableDeclarator): number => {
    const [variable] = declaredBy(declarator);
    return variable.references.length + (usedByHot.has(variable) ? program.end : 0);
  };

  const movable = first.declarations.filter(({ init }) => !init || isOrderFree(init));
  const fixed = first.declarations.filter((each) => !movable.includes(each));
  // A name that is given its value up here no longer needs to be declared ahead of that.
  const valued = new Set(movable.flatMap((each) => (each.init ? declaredBy(each) : [])));
  const needed = movable.filter((each) => each.init || !valued.has(declaredBy(each)[0]));
  first.declarations = [...needed.sort((one, other) => heatOf(other) - heatOf(one)), ...fixed];
}

/** True of a first value that reads nothing of the module's, and so can be made at any point. */
function isOrderFree(init: AnyNode): boolean {
  if (init.type === "ArrowFunctionExpression" || init.type === "Literal") return true;
  if (init.type === "ArrayExpression") return init.elements.length === 0;
  if (init.type === "ObjectExpression") return init.properties.length === 0;
  return objectName(init) === "Math";
}
