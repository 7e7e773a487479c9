/**
 * typescript-to-lua bundles its library as one function, and each file copies what it uses into
 * locals. Both soon pass NodeMCU's limit. At the top level, the linker finds room for any number.
 */
import type { Expression, ReturnStatement, TableConstructorExpression } from "luaparse";
import {
  type Block,
  type FunctionNode,
  fieldOf,
  nodesOf,
  requiredBy,
  rewrite,
  type Variable,
  variableOf,
} from "./syntax.js";

const LIBRARY = "lualib_bundle";

/** The bundle, led by the library's statements, and using the library's variables directly. */
export function liftLibrary(bundle: Block): Block {
  const library = takeLibrary(bundle);
  if (!library) return bundle;
  const [table] = (library.pop() as ReturnStatement).arguments;
  const exports = new Map(
    (table as TableConstructorExpression).fields.flatMap((field) =>
      field.type === "TableKeyString" ? [[field.key.name, field.value] as const] : [],
    ),
  );

  const tables = new Set<Variable | undefined>();
  const copies = new Map<Variable | undefined, Expression | undefined>();
  for (const file of nodesOf(bundle)) {
    if (file.type !== "FunctionDeclaration") continue;
    file.body = file.body.filter((statement) => {
      if (statement.type !== "LocalStatement" || statement.init.length === 0) return true;
      const [variable, value] = [variableOf(statement.variables[0]), statement.init[0]];
      const name = fieldOf(value, (base) => tables.has(variableOf(base)));
      if (name) copies.set(variable, exports.get(name));
      else if (requiredBy(value) === LIBRARY) tables.add(variable);
      else return true;
      return false;
    });
  }
  rewrite(bundle, (node) => copies.get(variableOf(node)));
  return [...library, ...bundle];
}

/** Takes the library out of the bundle's table of files. */
function takeLibrary(bundle: Block): Block | undefined {
  for (const node of nodesOf(bundle)) {
    if (node.type !== "TableConstructorExpression") continue;
    const at = node.fields.findIndex(
      (field) =>
        field.type === "TableKey" &&
        field.key.type === "StringLiteral" &&
        field.key.value === LIBRARY &&
        field.value.type === "FunctionDeclaration",
    );
    if (at >= 0) return (node.fields.splice(at, 1)[0].value as FunctionNode).body;
  }
  return undefined;
}
