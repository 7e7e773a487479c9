/** Passes over a linked module's top-level variables. Each that remains costs heap and a local. */
import type { Expression, Node, Statement } from "luaparse";
import { constantTypeOf, isInert } from "./inert.js";
import { LOCALS_MAX, peakLocals } from "./limits.js";
import type { Linked } from "./link.js";
import {
  type Block,
  countWrites,
  declare,
  indexed,
  nodesOf,
  rewrite,
  use,
  type Variable,
  variableOf,
} from "./syntax.js";

export interface Definition {
  statement: Statement;
  value: Expression;
}

/** The variables that are assigned once, at the top level. */
export function definitionsOf({ body, variables }: Linked): Map<Variable, Definition> {
  const writes = countWrites(body);
  const definitions = new Map<Variable, Definition>();
  for (const statement of body) {
    if (statement.type !== "AssignmentStatement") continue;
    if (statement.variables.length > 1 || statement.init.length > 1) continue;
    const variable = variableOf(statement.variables[0]);
    if (variable && variables.has(variable) && writes.get(variable) === 1) {
      definitions.set(variable, { statement, value: statement.init[0] });
    }
  }
  return definitions;
}

export function countUses(body: Node[]): Map<Variable | undefined, number> {
  const uses = new Map<Variable | undefined, number>();
  for (const variable of nodesOf(body).map(variableOf)) {
    uses.set(variable, (uses.get(variable) ?? 0) + 1);
  }
  return uses;
}

/** The variables that may be read before their definition has run. */
function readEarly({ body }: Linked, definitions: Map<Variable, Definition>): Set<Variable> {
  const early = new Set<Variable>();
  const read = new Set<Variable>();
  const passed = new Set<Variable>();
  const waiting = new Map<Variable, Node>();
  const reach = (node: Node): void => {
    for (const variable of nodesOf([node]).map(variableOf)) {
      if (!variable || read.has(variable)) continue;
      read.add(variable);
      const value = waiting.get(variable);
      if (value) reach(value);
    }
  };
  const defined = new Map([...definitions].map(([variable, each]) => [each.statement, variable]));
  for (const statement of body) {
    const variable = defined.get(statement);
    if (!variable) {
      reach(statement);
      continue;
    }
    const { value } = definitions.get(variable) as Definition;
    const target = variableOf(value);
    if (target && !passed.has(target)) early.add(target);
    // A function's body runs only once something else has used one of its names.
    const isIdle = value.type === "FunctionDeclaration" || target !== undefined;
    if (isIdle && !read.has(variable)) waiting.set(variable, value);
    else reach(value);
    if (read.has(variable)) early.add(variable);
    passed.add(variable);
  }
  return early;
}

/** Replaces each constant and each second name by what it stands for. */
export function inlineConstants(linked: Linked): void {
  for (let isDone = false; !isDone; ) {
    const values = new Map<Variable | undefined, Expression>();
    const definitions = definitionsOf(linked);
    const early = readEarly(linked, definitions);
    for (const [variable, { statement, value }] of definitions) {
      if (early.has(variable)) continue;
      const target = variableOf(value);
      const isAlias = target !== undefined && definitions.has(target) && !early.has(target);
      if (!isAlias && constantTypeOf(value) === undefined) continue;
      values.set(variable, value);
      linked.body.splice(linked.body.indexOf(statement), 1);
    }
    const finalValue = (node: Node): Node | undefined => {
      const value = values.get(variableOf(node));
      return value && (finalValue(value) ?? value);
    };
    rewrite(linked.body, finalValue);
    isDone = values.size === 0;
  }
}

/** Drops the definitions that no other statement leads to, unless they could act or throw. */
export function dropUnused(linked: Linked): void {
  const definitions = definitionsOf(linked);
  const unused = new Set<Statement>();
  for (const { statement, value } of definitions.values()) {
    if (isInert(value)) unused.add(statement);
  }
  const reached = linked.body.filter((statement) => !unused.has(statement));
  for (const statement of reached) {
    for (const variable of nodesOf([statement]).map(variableOf)) {
      const definition = variable && definitions.get(variable);
      if (definition && unused.delete(definition.statement)) reached.push(definition.statement);
    }
  }
  linked.body = linked.body.filter((statement) => !unused.has(statement));
}

/** The whole chunk. The least used variables go in a table if there are too many for locals. */
export function declareVariables({ body, variables }: Linked): Block {
  const uses = countUses(body);
  const writes = countWrites(body);
  const used = [...variables].filter((variable) => uses.has(variable));
  const missing = used.find((variable) => !writes.has(variable) && !variable.startsNil);
  if (missing) throw new Error(`${missing.name} is used, and no file defines it`);
  used.sort((a, b) => (uses.get(b) as number) - (uses.get(a) as number));
  const room = LOCALS_MAX - peakLocals(body);
  if (used.length <= room) return used.length > 0 ? [declare(used), ...body] : body;

  const table = { name: "spilled" };
  const spilled: unknown[] = used.splice(room - 1);
  rewrite(body, (node) => {
    const slot = spilled.indexOf(variableOf(node)) + 1;
    return slot > 0 ? indexed(use(table), slot) : undefined;
  });
  return [declare([table, ...used], [{ type: "TableConstructorExpression", fields: [] }]), ...body];
}
