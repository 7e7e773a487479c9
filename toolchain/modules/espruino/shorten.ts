/** Savings for driftlock's own modules that a general minifier cannot know to be safe. */
import type {
  AnyNode,
  CallExpression,
  Literal,
  Program,
  VariableDeclaration,
  VariableDeclarator,
} from "acorn";
import {
  analyseScopes,
  memberName,
  nodeAt,
  nodesOf,
  objectName,
  parseScript,
  replaceNode,
} from "../../syntax-tree.js";

/** An alias costs two variables, so it must save a fair number of bytes. */
const ALIASED_USES_MIN = 4;

/** `Math.min` becomes a module variable, which is shorter and spares Espruino two searches. */
export function aliasMath(program: Program): void {
  const usesByName = new Map<string, AnyNode[]>();
  for (const node of nodesOf(program)) {
    const name = objectName(node) === "Math" ? memberName(node) : undefined;
    if (name) usesByName.set(name, [...(usesByName.get(name) ?? []), node]);
  }
  for (const [name, uses] of usesByName) {
    if (uses.length < ALIASED_USES_MIN) continue;
    const id = { type: "Identifier", name: `Math$${name}` };
    program.body.unshift(declare(program, [declarator(program, id, { ...uses[0] })]));
    for (const use of uses) replaceNode(use, id);
  }
}

const MESSAGE_PREFIX = "driftlock: ";
/** The alias costs four variables. */
const PREFIXED_USES_MIN = 12;

/** A module with many messages holds their prefix once. It runs after the minifier, which would undo it. */
export function aliasPrefix(program: Program): void {
  const uses = nodesOf(program).filter(
    (node): node is Literal =>
      node.type === "Literal" && `${node.value}`.startsWith(MESSAGE_PREFIX),
  );
  const [first] = program.body;
  if (uses.length < PREFIXED_USES_MIN || first.type !== "VariableDeclaration") return;
  const id = (): object => ({ type: "Identifier", name: PREFIX_ALIAS });
  for (const use of uses) {
    const right = { type: "Literal", value: `${use.value}`.slice(MESSAGE_PREFIX.length) };
    const sum = { type: "BinaryExpression", operator: "+", left: id(), right };
    replaceNode(use, right.value ? sum : id());
  }
  first.declarations.unshift(declarator(program, id(), { type: "Literal", value: MESSAGE_PREFIX }));
}

const PART_PREFIX = "driftlock-";
/** The alias costs six variables. */
const PART_USES_MIN = 6;

/** A module with many parts spells `require("driftlock-` once. This too runs after the minifier. */
export function aliasParts(program: Program): void {
  const uses = nodesOf(program).filter(
    (node): node is CallExpression =>
      node.type === "CallExpression" &&
      namesIn([node.callee]) === "require" &&
      `${(node.arguments[0] as Literal).value}`.startsWith(PART_PREFIX),
  );
  if (uses.length < PART_USES_MIN) return;
  for (const use of uses) {
    const value = `${(use.arguments[0] as Literal).value}`.slice(PART_PREFIX.length);
    replaceNode(use.callee, { type: "Identifier", name: PARTS_ALIAS });
    replaceNode(use.arguments[0], { type: "Literal", value });
  }
  const alias = parseScript(`var ${PARTS_ALIAS} = (n) => require("${PART_PREFIX}" + n)`);
  const [first] = program.body as VariableDeclaration[];
  first.declarations.unshift(...(alias.body[0] as VariableDeclaration).declarations);
}

/** `(a, b) => f(a, b)` becomes `f`, if that is a declared function with as many parameters. */
export function dropForwarders(program: Program): void {
  const scopes = analyseScopes(program);
  for (const node of nodesOf(program)) {
    if (node.type !== "ArrowFunctionExpression" || node.body.type !== "CallExpression") continue;
    const { callee, arguments: passed } = node.body;
    const target = scopes.referenceAt(callee)?.resolved?.defs[0].node;
    if (target?.type !== "FunctionDeclaration" || target.params.length !== passed.length) continue;
    if (namesIn(passed) === namesIn(node.params)) replaceNode(node, callee);
  }
}

function namesIn(nodes: AnyNode[]): string {
  return nodes.map((node) => (node.type === "Identifier" ? node.name : node.start)).join();
}

/** The minifier is told to leave these names free. */
export const UNDEFINED_ALIAS = "U";
export const PREFIX_ALIAS = "$$";
export const PARTS_ALIAS = "$_";

/** `void 0` becomes a variable that is never set. It runs last, or the minifier would undo it. */
export function aliasUndefined(program: Program): void {
  const nodes = nodesOf(program);
  const uses = nodes.filter(
    (node) =>
      node.type === "UnaryExpression" &&
      node.operator === "void" &&
      node.argument.type === "Literal",
  );
  if (uses.length < 2 || nodes.some((node) => namesIn([node]) === UNDEFINED_ALIAS)) return;
  const id = { type: "Identifier", name: UNDEFINED_ALIAS };
  for (const use of uses) replaceNode(use, id);
  const [first] = program.body;
  const alias = declarator(program, id, null);
  if (first?.type === "VariableDeclaration") first.declarations.unshift(alias);
  else program.body.unshift(declare<VariableDeclaration>(program, [alias]));
}

/**
 * The minifier names a module's variables in their order, so a busy one may get two letters. This
 * deals the names out again by use. One that an inner scope has too stays where it is.
 */
export function giveBusyNamesOneLetter(program: Program): void {
  const { top, declaredBy } = analyseScopes(program);
  const inner = nodesOf(program)
    .flatMap(declaredBy)
    .filter(({ scope }) => scope !== top);
  const free = top.variables
    .filter(({ name }) => name !== UNDEFINED_ALIAS && !inner.some((each) => each.name === name))
    .map(({ name, identifiers, references }) => ({
      name,
      uses: new Set([...identifiers, ...references.map(({ identifier }) => identifier)]),
    }));
  const names = free.map(({ name }) => name).sort((one, other) => one.length - other.length);
  free.sort((one, other) => other.uses.size - one.uses.size);
  for (const [rank, { uses }] of free.entries()) for (const use of uses) use.name = names[rank];
}

function declarator(origin: AnyNode, id: object, init: object | null): VariableDeclarator {
  return nodeAt(origin, { type: "VariableDeclarator", id, init });
}

function declare<Made extends AnyNode>(origin: AnyNode, declarations: VariableDeclarator[]): Made {
  return nodeAt(origin, { type: "VariableDeclaration", kind: "var", declarations });
}
