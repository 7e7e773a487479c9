import type { AnyNode, ObjectExpression, Program, Property } from "acorn";
import { memberName, nodeAt, nodesOf, replaceNode } from "../../syntax-tree.js";

/**
 * Turns `packed({ a: 1, b: 2 })` into `new Float64Array([1, 2])`, and every `.b` into `[1]`.
 * Espruino spends two variables on each fractional field of an object, and a third of one here.
 */
export function packRecords(program: Program): void {
  const indexByField = new Map<string, number>();
  for (const node of nodesOf(program)) {
    if (node.type !== "CallExpression" || nameOf(node.callee) !== "packed") continue;
    const properties = (node.arguments[0] as ObjectExpression).properties as Property[];
    for (const [index, { key }] of properties.entries()) {
      if (indexByField.has(nameOf(key))) throw new Error(`"${nameOf(key)}" is packed twice`);
      indexByField.set(nameOf(key), index);
    }
    const elements = properties.map(({ value }) => value);
    replaceNode(node, {
      type: "NewExpression",
      callee: nodeAt(node, { type: "Identifier", name: "Float64Array" }),
      arguments: [nodeAt(node, { type: "ArrayExpression", elements })],
    });
  }
  for (const node of nodesOf(program)) {
    if (node.type === "Property" && indexByField.has(nameOf(node.key))) {
      throw new Error(`"${nameOf(node.key)}" is a field of both a packed and a plain record`);
    }
    const value = indexByField.get(memberName(node) ?? "");
    if (value === undefined) continue;
    replaceNode(node, {
      ...node,
      computed: true,
      property: nodeAt(node, { type: "Literal", value }),
    });
  }
}

function nameOf(node: AnyNode): string {
  return node.type === "Identifier" ? node.name : "";
}
