/**
 * Turns the core's long-lived records into lists, which take half the heap and need no names. It
 * relies on the conventions that the Espruino build checks: `state`, and `packed({...})`.
 */
import type { Expression, Node, TableConstructorExpression } from "luaparse";
import {
  type Block,
  fieldOf,
  indexed,
  isNamed,
  NIL,
  nodesOf,
  numeral,
  rewrite,
} from "../../app/lua/syntax.js";

function namesIn({ fields }: TableConstructorExpression): string[] {
  return fields.flatMap((field) => (field.type === "TableKeyString" ? [field.key.name] : []));
}

function packedBy(node: Node): TableConstructorExpression | undefined {
  const isPacked = node.type === "CallExpression" && isNamed(node.base, "packed");
  return isPacked ? (node.arguments[0] as TableConstructorExpression) : undefined;
}

export function numberPackedFields(body: Block): void {
  const slots = new Map<string | undefined, number>();
  rewrite(body, (node) => {
    const record = packedBy(node);
    if (!record) return undefined;
    for (const [index, name] of namesIn(record).entries()) {
      if ((slots.get(name) ?? index + 1) !== index + 1) throw new Error(`${name} is packed twice`);
      slots.set(name, index + 1);
    }
    return { ...record, fields: record.fields.map(({ value }) => ({ type: "TableValue", value })) };
  });
  rewrite(body, (node) => {
    const slot = slots.get(fieldOf(node, () => true));
    return slot ? indexed((node as { base: Expression }).base, slot) : undefined;
  });
}

export function numberStateFields(body: Block): void {
  const fieldOfState = (node: Node): string | undefined =>
    fieldOf(node, (base) => isNamed(base, "state"));
  const names = [...new Set(nodesOf(body).map(fieldOfState))].filter((name) => name !== undefined);
  rewrite(body, (node) => {
    const name = fieldOfState(node);
    if (name) return indexed((node as { base: Expression }).base, names.indexOf(name) + 1);
    if (node.type !== "LocalStatement" || !isNamed(node.variables[0], "state")) return undefined;
    const [record] = node.init;
    if (record?.type !== "TableConstructorExpression") return undefined;
    const given = namesIn(record);
    record.fields = names.map((each) => ({
      type: "TableValue",
      value: record.fields[given.indexOf(each)]?.value ?? NIL,
    }));
    return undefined;
  });
}

/** Numbers the fields of short-lived records, whose `names` nothing else in the module may have. */
export function numberFields(body: Block, names: string[]): void {
  rewrite(body, (node) => {
    const name = node.type === "TableKeyString" ? node.key.name : fieldOf(node, () => true);
    const slot = names.indexOf(name as string) + 1;
    if (slot === 0) return undefined;
    if (node.type !== "TableKeyString") return indexed((node as { base: Expression }).base, slot);
    return { type: "TableKey", key: numeral(slot), value: node.value };
  });
}
