/** What the rules share. */
import type * as TypeScript from "typescript";
import type { Node, Program, Type } from "typescript";
import { ts } from "./compile-lua.js";
import { type Kind } from "./value-types.js";

export const NO_ORDER = "Lua keeps no order of keys. Use a Map, or Object.keys(object).sort().";

export interface Scope {
  program: Program;
  checker: TypeScript.TypeChecker;
  kinds(of: Node | Type): Kind[];
  /** The fields that the app somewhere sets to undefined or null, which removes them in Lua. */
  unsetFields: Set<string>;
}

/** Gives the cause, and what to write instead. */
export type Rule = (node: Node, scope: Scope) => string | false | undefined;

export const isMissing = (kind: Kind): boolean => kind === "undefined" || kind === "null";

export const isCalled = (node: Node): boolean =>
  ts.isCallOrNewExpression(node.parent) && node.parent.expression === node;

/** An expression that is evaluated, as against a name that is declared or a field's. */
export function isValue(node: Node): node is TypeScript.Expression {
  return ts.isExpression(node) && (node.parent as TypeScript.NamedDeclaration).name !== node;
}

/** The type of the place that a value goes to, as it was declared. */
export function destinationOf(
  checker: TypeScript.TypeChecker,
  node: TypeScript.Expression,
): Type | undefined {
  const parameter = parameterOf(checker, node);
  return parameter ? checker.getTypeAtLocation(parameter) : checker.getContextualType(node);
}

export function parameterOf(
  checker: TypeScript.TypeChecker,
  node: TypeScript.Expression,
): TypeScript.ParameterDeclaration | undefined {
  const { parent } = node;
  if (!ts.isCallOrNewExpression(parent) || !parent.arguments?.includes(node)) return undefined;
  const parameters = checker.getResolvedSignature(parent)?.declaration?.parameters ?? [];
  const parameter = parameters[Math.min(parent.arguments.indexOf(node), parameters.length - 1)];
  return parameter && ts.isParameter(parameter) ? parameter : undefined;
}
