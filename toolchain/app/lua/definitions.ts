/** Passes over a linked module's top-level variables. Each that remains costs heap and a local. */
import type { Expression, Node, Statement } from "luaparse";
import { LOCALS_MAX, peakLocals } from "./limits.js";
import type { Linked } from "./link.js";
import {
  type Block,
  countWrites,
  declare,
  indexed,
  nodesOf,
  numeral,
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
    if (statement.type !== "AssignmentStatement" || statement.variables.length > 1) continue;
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

function isConstant(node: Node): boolean {
  return /^(String|Numeric|Boolean)Literal$|^(Binary|Unary)Expression$/.test(node.type);
}

/** Replaces each constant and each second name by what it stands for. */
export function inlineConstants(linked: Linked, overrides: Record<string, number> = {}): void {
  const unused = new Set(Object.keys(overrides));
  for (let isDone = false; !isDone; ) {
    const values = new Map<Variable | undefined, Expression>();
    const definitions = definitionsOf(linked);
    for (const [variable, { statement, value }] of definitions) {
      const target = variableOf(value);
      const isAlias = target !== undefined && linked.variables.has(target);
      if (!isAlias && !nodesOf([value]).every(isConstant)) continue;
      const isOverridden = !isAlias && unused.delete(variable.name);
      values.set(variable, isOverridden ? numeral(overrides[variable.name]) : value);
      linked.body.splice(linked.body.indexOf(statement), 1);
    }
    const finalValue = (node: Node): Node | undefined => {
      const value = values.get(variableOf(node));
      return value && (finalValue(value) ?? value);
    };
    rewrite(linked.body, finalValue);
    isDone = values.size === 0;
  }
  if (unused.size > 0) throw new Error(`The core has no constant ${[...unused].join()}`);
}

/** Keeps only the definitions that the module's other statements lead to. */
export function dropUnused(linked: Linked): void {
  const definitions = definitionsOf(linked);
  const unused = new Set<Statement>();
  for (const { statement, value } of definitions.values()) {
    if (!value.type.endsWith("CallExpression")) unused.add(statement);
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
  const missing = used.find((variable) => !writes.has(variable));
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
