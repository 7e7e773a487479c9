/**
 * Turns the core's records into lists, which take half the heap and need no names. It
 * relies on the conventions `state`, a module's `records`, `packed({...})` and `shortLived({...})`.
 */
import type { Expression, Node, TableConstructorExpression } from "luaparse";
import {
  type Block,
  fieldOf,
  indexed,
  isNamed,
  NIL,
  nodesOf,
  rewrite,
} from "../../app/lua/syntax.js";

function namesIn({ fields }: TableConstructorExpression): string[] {
  return fields.flatMap((field) => (field.type === "TableKeyString" ? [field.key.name] : []));
}

function markedBy(node: Node): TableConstructorExpression | undefined {
  const isMarked =
    node.type === "CallExpression" &&
    (isNamed(node.base, "packed") || isNamed(node.base, "shortLived"));
  return isMarked ? (node.arguments[0] as TableConstructorExpression) : undefined;
}

export function numberMarkedFields(body: Block): void {
  const slots = new Map<string | undefined, number>();
  rewrite(body, (node) => {
    const record = markedBy(node);
    if (!record) return undefined;
    for (const [index, name] of namesIn(record).entries()) {
      if ((slots.get(name) ?? index + 1) !== index + 1) throw new Error(`${name} is packed twice`);
      slots.set(name, index + 1);
    }
    return { ...record, fields: record.fields.map(({ value }) => ({ type: "TableValue", value })) };
  });
  rewrite(body, (node) => {
    if (node.type === "TableKeyString" && slots.has(node.key.name)) {
      throw new Error(`${node.key.name} is a field of both a marked and a plain record`);
    }
    const slot = slots.get(fieldOf(node, () => true));
    return slot ? indexed((node as { base: Expression }).base, slot) : undefined;
  });
}

/** The record must be made, and its fields reached, only through variables called `holder`. */
export function numberFieldsOf(body: Block, holder: string): void {
  const fieldOfHolder = (node: Node): string | undefined =>
    fieldOf(node, (base) => isNamed(base, holder));
  const used = new Set(nodesOf(body).map(fieldOfHolder));
  // Any but `state` may be a timer, whose first item is the time module's.
  const names = [...(holder === "state" ? [] : [""]), ...used].filter((name) => name !== undefined);
  rewrite(body, (node) => {
    const name = fieldOfHolder(node);
    if (name) return indexed((node as { base: Expression }).base, names.indexOf(name) + 1);
    if (node.type !== "LocalStatement" && node.type !== "AssignmentStatement") return undefined;
    const [record] = node.init;
    // The compiler writes `holder.count++` inside an expression as `local a, b = holder, "count"`.
    if (record && isNamed(record, holder) && node.init[1]?.type === "StringLiteral") {
      throw new Error(`${holder}.${node.init[1].value} must be changed in a statement of its own`);
    }
    if (!isNamed(node.variables[0], holder) || record?.type !== "TableConstructorExpression") {
      return undefined;
    }
    const given = namesIn(record);
    record.fields = names.map((each) => ({
      type: "TableValue",
      value: record.fields[given.indexOf(each)]?.value ?? NIL,
    }));
    return undefined;
  });
}
