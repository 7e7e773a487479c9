/** Points a script's global names at `$scope`, so that one compiled copy serves every board. */
import type { AnyNode, Node, Program } from "acorn";
import { fullAncestor } from "acorn-walk";
import { analyseScopes, memberName, parseScript } from "../../../toolchain/syntax-tree.js";
import { type Counter, countWork } from "../work/count-work.js";
import { Insertions } from "./insertions.js";
import { doubtfulCallback, recoveriesOf } from "./late-errors.js";
import { type Installed, MemoryPass } from "./memory/pass.js";
import type { Outline } from "./memory/shapes.js";
import { callOperators } from "./operator-pass.js";

export interface Rewritten {
  tree: Program;
  outlines: Outline[];
  insertions: Insertions;
  /** The names that it uses and does not declare. */
  freeNames: Set<string>;
  /** The names that it declares at its top level. */
  declared: string[];
  /** The free names whose members it assigns to, or whose prototype it reaches for. */
  patchedNames: Set<string>;
}

/** These operators take a name that may not exist. */
const UNCHECKED_OWNERS: Record<string, string> = { typeof: "$lenient", delete: "$global" };
const LOOP = /^(While|DoWhile|For|ForIn|ForOf)Statement$/;
const FUNCTION = /^(FunctionDeclaration|(Arrow)?FunctionExpression)$/;
const TURN = "$hooks.runaway.turn()";

/** A `guarded` script has its loops and calls counted, its callbacks noted and its `this` confined. */
export function rewrite(
  source: string,
  installed: Installed,
  guarded: boolean,
  returnsLast = false,
  counter?: Counter,
): Rewritten {
  const tree = parseScript(source);
  const scopes = analyseScopes(tree);
  const { top } = scopes;
  const declared = top.variables.filter(({ defs }) => defs.length > 0).map(({ name }) => name);
  const free = new Set<Node>(top.through.map((use) => use.identifier));
  const freeNames = new Set<string>();
  const patchedNames = new Set<string>();
  const insertions = new Insertions(source);
  if (guarded) callOperators(tree, insertions, free);
  const memory = new MemoryPass(tree, scopes, insertions, installed);
  memory.meterAllocations();

  fullAncestor(tree, (node, _state, ancestors) => {
    const parent = ancestors.at(-2) as AnyNode;
    if (node.type === "Identifier" && free.delete(node)) {
      freeNames.add(node.name);
      if (isPatched(ancestors as AnyNode[])) patchedNames.add(node.name);
      const operator = parent.type === "UnaryExpression" ? parent.operator : "";
      const owner = UNCHECKED_OWNERS[operator] ?? "$scope";
      const key = parent.type === "Property" && parent.shorthand ? `${node.name}:` : "";
      insertions.prefix(node, ` ${key}${owner}.`);
    }
    if (node.type === "ThrowStatement")
      insertions.surround(node.argument, " $hooks.thrown((", "))");
    for (const block of recoveriesOf(node)) insertions.begin(block, "$hooks.catching();");
    if (!guarded) return;
    if (LOOP.test(node.type) && "body" in node)
      insertions.surround(node.body as Node, `{${TURN};`, "}");
    if (FUNCTION.test(node.type) && "body" in node) {
      const body = node.body as Node;
      if (body.type !== "BlockStatement") insertions.surround(body, `(${TURN},`, ")");
      else insertions.begin(body, `${TURN};`);
    }
    for (const block of recoveriesOf(node)) insertions.begin(block, "$hooks.runaway.slowStep();");
    const callback = doubtfulCallback(node);
    if (callback) insertions.surround(callback, " $hooks.callback((", "))");
    if (node.type === "ThisExpression") {
      const followsNew = /\bnew\s+$/.test(source.slice(Math.max(node.start - 40, 0), node.start));
      insertions.surround(node, followsNew ? "($self(" : "$self(", followsNew ? "))" : ")");
    }
  });

  const last = tree.body.findLast(({ type }) => type !== "EmptyStatement");
  if (returnsLast && last?.type === "ExpressionStatement") {
    insertions.surround(last, ";return ", "");
  }

  if (counter) countWork(tree, insertions, counter, scopes);
  return { tree, outlines: memory.openScopes(), insertions, freeNames, declared, patchedNames };
}

function isPatched(ancestors: AnyNode[]): boolean {
  const [outer, member, name] = ancestors.slice(-3);
  if (member?.type !== "MemberExpression" || member.object !== name) return false;
  if (memberName(member) === "prototype") return true;
  return outer.type === "AssignmentExpression" && outer.left === member;
}
