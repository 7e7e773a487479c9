/** Finds what a TypeScript app may not say, because Lua would give it another meaning. */
import type * as TypeScript from "typescript";
import type { Node, Program, SourceFile } from "typescript";
import { ts } from "./compile-lua.js";
import { descendantsOf, isChanged, kindsOf } from "./value-types.js";
import { isMissing, type Scope } from "./rule.js";
import { LANGUAGE_RULES } from "./rules-of-language.js";
import { TABLE_RULES } from "./rules-of-tables.js";
import { VALUE_RULES } from "./rules-of-values.js";

const RULES = [...LANGUAGE_RULES, ...VALUE_RULES, ...TABLE_RULES];

/** The name of the field that a node gives a value to, and that value. */
function fieldSetBy(node: Node): [Node, Node] | undefined {
  if (ts.isPropertyAssignment(node)) return [node.name, node.initializer];
  if (ts.isShorthandPropertyAssignment(node)) return [node.name, node.name];
  if (!ts.isPropertyAccessExpression(node) || !isChanged(node)) return undefined;
  return [node.name, node.parent];
}

/** One `file:line: cause` for each. */
export function findRefusals(program: Program, files: SourceFile[]): string[] {
  const checker = program.getTypeChecker();
  const scope: Scope = {
    program,
    checker,
    kinds: (of) => kindsOf(checker, "kind" in of ? checker.getTypeAtLocation(of) : of),
    unsetFields: new Set(),
  };
  for (const field of files.flatMap(descendantsOf).map(fieldSetBy)) {
    if (field && scope.kinds(field[1]).some(isMissing)) scope.unsetFields.add(field[0].getText());
  }
  const refusals: string[] = [];
  const visit = (node: Node): void => {
    const isDeclared =
      ts.getCombinedModifierFlags(node as TypeScript.Declaration) & ts.ModifierFlags.Ambient;
    const isType = ts.isTypeNode(node) && !ts.isExpression(node);
    const isImplements =
      ts.isHeritageClause(node) && node.token === ts.SyntaxKind.ImplementsKeyword;
    if (isDeclared || isType || isImplements) return;
    if (ts.isInterfaceDeclaration(node)) return;
    const cause = RULES.map((rule) => rule(node, scope)).find(Boolean);
    if (cause) {
      const file = node.getSourceFile();
      const { line } = file.getLineAndCharacterOfPosition(node.getStart());
      refusals.push(`${file.fileName}:${line + 1}: ${cause}`);
    }
    ts.forEachChild(node, visit);
  };
  for (const file of files) ts.forEachChild(file, visit);
  return refusals;
}
