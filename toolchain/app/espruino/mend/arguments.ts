/**
 * Espruino pads `arguments` to the number of parameters. It also keeps it as a variable, which an
 * inner function then finds in place of its own.
 */
import type { AnyNode, Function as FunctionNode, Identifier, Program } from "acorn";
import { isFunction } from "./reading.js";
import { blockAt, prepend, type Site, sitesOf } from "./editor.js";

export function mendArguments(program: Program, prefix: string): void {
  const usesByOwner = new Map<AnyNode & FunctionNode, Site<Identifier>[]>();
  for (const { node, parent, ancestors } of sitesOf(program)) {
    const owner = isArguments(node) && ancestors.findLast(isFunction);
    if (!owner) continue;
    usesByOwner.set(owner, [...(usesByOwner.get(owner) ?? []), { node, parent, ancestors }]);
  }
  for (const [owner, uses] of usesByOwner) {
    const { ancestors } = uses[0];
    const outers = ancestors.slice(0, ancestors.indexOf(owner));
    const copies: string[] = [];
    let name = "arguments";
    if (outers.some((each) => isFunction(each) && usesByOwner.has(each))) {
      name = `${prefix}arguments`;
      // As a member of `global`, it is made anew for the running function.
      copies.push(`${name} = global.arguments || arguments`);
      for (const { node } of uses) node.name = name;
    }
    const parent = outers.at(-1);
    const isSetter = parent?.type === "Property" && parent.kind === "set";
    if (!isSetter && !uses.every(isRestCopy)) {
      const params = owner.params.splice(0) as Identifier[];
      copies.push(...params.map((each, at) => `${each.name} = ${name}[${at}]`));
    }
    if (copies.length === 0) continue;
    prepend((owner.body as { body: AnyNode[] }).body, blockAt(owner)`var ${copies.join()};`.body);
  }
}

function isArguments(node: AnyNode): node is Identifier {
  return node.type === "Identifier" && node.name === "arguments";
}

/** swc's loop for a rest parameter is right with or without the padding. */
function isRestCopy({ parent, ancestors }: Site): boolean {
  const outer = ancestors.at(-2) as AnyNode;
  const name =
    outer.type === "VariableDeclarator" ? outer.id : "property" in parent && parent.property;
  return !!name && name.type === "Identifier" && /^_(len|key)\d*$/.test(name.name);
}
