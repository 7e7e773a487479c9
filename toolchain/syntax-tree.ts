/** Parsing, scopes and in-place edits, shared by the checks and the repairs. */
import { createRequire } from "node:module";
import {
  type AnyNode,
  type Identifier,
  type Position,
  type Program,
  parse,
  type SourceLocation,
} from "acorn";
import { full } from "acorn-walk";
import type * as eslintScope from "eslint-scope";

// An import has Node scan its CommonJS dependencies for exports, which slows every start.
const { analyze }: typeof eslintScope = createRequire(import.meta.url)("eslint-scope");

export interface Reference {
  identifier: Identifier;
  from: Scope;
  resolved: Variable | null;
  /** What a write assigns. */
  writeExpr?: AnyNode | null;
  isWrite(): boolean;
  isWriteOnly(): boolean;
}

export interface Variable {
  name: string;
  scope: Scope;
  identifiers: Identifier[];
  references: Reference[];
  defs: { type: string; node: AnyNode }[];
}

export interface Scope {
  block: AnyNode;
  upper: Scope | null;
  /** The nearest function's scope. */
  variableScope: Scope;
  isStrict: boolean;
  variables: Variable[];
  references: Reference[];
  /** References that nothing in this scope declares. */
  through: Reference[];
}

/** eslint-scope's result, in acorn's node types. */
export interface Scopes {
  top: Scope;
  /** Where a function keeps its parameters and variables. */
  scopeOf(node: AnyNode): Scope;
  declaredBy(node: AnyNode): Variable[];
  referenceAt(node: AnyNode): Reference | undefined;
}

export function parseScript(code: string): Program {
  // Terser maps only nodes that name their file.
  return parse(code, { ecmaVersion: "latest", locations: true, ranges: true, sourceFile: "0" });
}

export function analyseScopes(program: Program): Scopes {
  // Analysed as a function body, since references to true globals are left unresolved.
  const options = { ecmaVersion: 2022, nodejsScope: true, ignoreEval: true };
  const manager = analyze(program as never, options);
  const scopes = manager.scopes as unknown as Scope[];
  const references = new Map<AnyNode, Reference>(
    scopes.flatMap((scope) => scope.references).map((each) => [each.identifier, each]),
  );
  return {
    top: scopes[1],
    scopeOf: (node) => manager.acquire(node as never, true) as unknown as Scope,
    declaredBy: (node) => manager.getDeclaredVariables(node as never) as unknown as Variable[],
    referenceAt: (node) => references.get(node),
  };
}

/** Every node under `root`, and `root` itself. Children come before their parent. */
export function nodesOf(root: AnyNode): AnyNode[] {
  const nodes: AnyNode[] = [];
  full(root, (node) => nodes.push(node));
  return nodes;
}

export function startOf(node: AnyNode): Position {
  return (node.loc as SourceLocation).start;
}

export function contains(outer: AnyNode, inner: AnyNode): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}

/** The name in `x.name`. */
export function memberName(node: AnyNode): string | undefined {
  if (node.type !== "MemberExpression" || node.computed) return undefined;
  return node.property.type === "Identifier" ? node.property.name : undefined;
}

/** The name in `name.x`. */
export function objectName(node: AnyNode): string | undefined {
  if (node.type !== "MemberExpression") return undefined;
  return node.object.type === "Identifier" ? node.object.name : undefined;
}

export function numberIn(node: AnyNode | null | undefined): number | undefined {
  return node?.type === "Literal" && typeof node.value === "number" ? node.value : undefined;
}

/** A new node that the source map puts where `origin` is. */
export function nodeAt<Made extends AnyNode>(origin: AnyNode, fields: object): Made {
  const { start, end, range, loc } = origin;
  return { start, end, range, loc, ...fields } as Made;
}

/** Turns `node` into another, so that its parent needs no edit. */
export function replaceNode(node: AnyNode, fields: object): void {
  const replacement = nodeAt(node, fields);
  for (const key of Object.keys(node)) Reflect.deleteProperty(node, key);
  Object.assign(node, replacement);
}
