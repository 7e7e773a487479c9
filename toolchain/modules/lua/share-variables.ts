/** Puts a merged module's variables in one list, which is smaller than upvalues, and which parts can reach. */
import { createHash } from "node:crypto";
import type { Node } from "luaparse";
import type { Linked } from "../../app/lua/link.js";
import { type Merged, ownNodesOf } from "./merge-functions.js";
import { printLua } from "../../app/lua/print.js";
import {
  assign,
  type Block,
  declare,
  type FunctionNode,
  indexed,
  NIL,
  nodesOf,
  rewrite,
  template,
  use,
  type Variable,
  variableOf,
} from "../../app/lua/syntax.js";

/** Stands for the build's number until the texts that it is a hash of are known. */
const BUILD_PLACEHOLDER = "8070605040302011";
const BUILD_BYTES = 4;

/** A field of a local takes one instruction, and a field of an upvalue two. */
function cacheInLocal(fn: FunctionNode, variable: Variable): void {
  const uses = new Set(ownNodesOf(fn).filter((node) => variableOf(node) === variable));
  if (uses.size === 0) return;
  const local = { name: variable.name };
  rewrite(fn.body, (node) => (uses.has(node) ? use(local) : undefined));
  fn.body.unshift(declare([local], [use(variable)]));
}

/** Declares `store`, and makes each of `slots` an item of it. */
function moveToStore(linked: Linked, store: Variable, slots: unknown[], others: Node[] = []): void {
  rewrite([...linked.body, ...others], (node) => {
    const slot = slots.indexOf(variableOf(node)) + 1;
    return slot > 0 ? indexed(use(store), slot) : undefined;
  });
  const fields = slots.map(() => ({ type: "TableValue" as const, value: NIL }));
  linked.body.unshift(declare([store], [{ type: "TableConstructorExpression", fields }]));
}

/** For a module without parts. `merged` is called too often to be looked up. */
export function listVariables(linked: Linked, merged: Variable): void {
  const functions = nodesOf(linked.body).filter((node) => node.type === "FunctionDeclaration");
  const used = new Set(nodesOf(functions).map(variableOf));
  const slots = [...linked.variables].filter((each) => each !== merged && used.has(each));
  moveToStore(linked, { name: "store" }, slots);
}

/** Returns each part's chunk. No branch may assign `state`. */
export function shareVariables(
  linked: Linked,
  { store, parts }: Merged,
  state?: Variable,
): Map<string, Block> {
  const main = (linked.body[0] as { init: Node[] }).init[0] as FunctionNode;
  const functions = [main, ...[...parts.values()].map(({ fn }) => fn)];
  for (const fn of state ? functions : []) cacheInLocal(fn, state as Variable);

  // Numbers mean nothing to another build, as when LFS is older than the files.
  const build = { name: "build" };
  linked.variables.add(build);
  linked.body.unshift(...template(`build = ${BUILD_PLACEHOLDER}`, { build }));
  const openers = [...parts].map(([name, { fn, self }]): [string, FunctionNode] => {
    const refuse = `error("driftlock: ${name} is from another build", 0)`;
    const body = [
      ...template(`if build ~= ${BUILD_PLACEHOLDER} then ${refuse} end`, { build }),
      declare([self]),
      assign(use(self), fn),
      ...template("return self", { self }),
    ];
    return [name, { ...fn, parameters: [use(store)], body }];
  });

  const used = new Set(nodesOf(functions).map(variableOf));
  const slots: unknown[] = [
    build,
    ...[...linked.variables].filter((each) => each !== build && used.has(each)),
  ];
  moveToStore(
    linked,
    store,
    slots,
    openers.map(([, opener]) => opener),
  );
  for (const fn of functions) cacheInLocal(fn, store);
  return new Map(
    openers.map(([name, fn]) => [name, [{ type: "ReturnStatement", arguments: [fn] }]]),
  );
}

/** The text of a module and its parts, each with the number of their build. */
export function printBuild(chunks: Map<string, Block>): Map<string, string> {
  const texts = [...chunks].map(([name, chunk]) => [name, printLua(chunk)]);
  const build = createHash("sha256").update(texts.join()).digest().readUIntBE(0, BUILD_BYTES);
  return new Map(texts.map(([name, text]) => [name, text.replace(BUILD_PLACEHOLDER, `${build}`)]));
}
