/**
 * Points a script's global names at `$scope`, so that one compiled copy serves every board.
 * It only inserts text, and never a line break, so positions are easy to map back.
 */
import type { AnyNode, Node } from "acorn";
import { fullAncestor } from "acorn-walk";
import { analyseScopes, memberName, parseScript } from "../../../toolchain/syntax-tree.js";

export interface Insertion {
  offset: number;
  text: string;
}

export interface Rewritten {
  code: string;
  /** In order of offset. */
  insertions: Insertion[];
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

/** A `guarded` script has its loops and calls counted, its throws located and its `this` confined. */
export function rewrite(source: string, guarded: boolean, returnsLast = false): Rewritten {
  const tree = parseScript(source);
  const { top } = analyseScopes(tree);
  const declared = top.variables.filter(({ defs }) => defs.length > 0).map(({ name }) => name);
  const free = new Set<Node>(top.through.map((use) => use.identifier));
  const freeNames = new Set<string>();
  const patchedNames = new Set<string>();
  const closers: Insertion[] = [];
  const openers: Insertion[] = [];
  const prefixes: Insertion[] = [];
  const surround = (node: Node, before: string, after: string): void => {
    // The walk meets inner nodes first, and their text belongs inside.
    openers.unshift({ offset: node.start, text: before });
    closers.push({ offset: node.end, text: after });
  };

  fullAncestor(tree, (node, _state, ancestors) => {
    const parent = ancestors.at(-2) as AnyNode;
    if (node.type === "Identifier" && free.delete(node)) {
      freeNames.add(node.name);
      if (isPatched(ancestors as AnyNode[])) patchedNames.add(node.name);
      const operator = parent.type === "UnaryExpression" ? parent.operator : "";
      const owner = UNCHECKED_OWNERS[operator] ?? "$scope";
      const key = parent.type === "Property" && parent.shorthand ? `${node.name}:` : "";
      prefixes.push({ offset: node.start, text: ` ${key}${owner}.` });
    }
    if (!guarded) return;
    if (LOOP.test(node.type) && "body" in node) surround(node.body as Node, `{${TURN};`, "}");
    if (FUNCTION.test(node.type) && "body" in node) {
      const body = node.body as Node;
      if (body.type !== "BlockStatement") surround(body, `(${TURN},`, ")");
      else openers.unshift({ offset: body.start + 1, text: `${TURN};` });
    }
    if (node.type === "TryStatement") {
      for (const block of [node.handler?.body, node.finalizer]) {
        if (block) openers.unshift({ offset: block.start + 1, text: "$hooks.runaway.slowStep();" });
      }
    }
    if (node.type === "ThrowStatement") surround(node.argument, " $hooks.thrown((", "))");
    if (node.type === "ThisExpression") {
      const followsNew = /\bnew\s+$/.test(source.slice(Math.max(node.start - 40, 0), node.start));
      surround(node, followsNew ? "($self(" : "$self(", followsNew ? "))" : ")");
    }
  });

  const last = tree.body.at(-1);
  if (returnsLast && last?.type === "ExpressionStatement") {
    openers.unshift({ offset: last.start, text: ";return " });
  }

  const insertions = [...closers, ...openers, ...prefixes].sort((a, b) => a.offset - b.offset);
  let code = "";
  let copied = 0;
  for (const { offset, text } of insertions) {
    code += source.slice(copied, offset) + text;
    copied = offset;
  }
  return { code: code + source.slice(copied), insertions, freeNames, declared, patchedNames };
}

function isPatched(ancestors: AnyNode[]): boolean {
  const [outer, member, name] = ancestors.slice(-3);
  if (member?.type !== "MemberExpression" || member.object !== name) return false;
  if (memberName(member) === "prototype") return true;
  return outer.type === "AssignmentExpression" && outer.left === member;
}

/** The column in `source` of a column in its rewritten form. Lines count from 1, columns from 0. */
export function sourceColumn(
  source: string,
  insertions: Insertion[],
  line: number,
  column: number,
): number {
  const lineOffset = source.split("\n", line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  let offset = lineOffset + column;
  for (const insertion of insertions) {
    if (insertion.offset < lineOffset) continue;
    if (insertion.offset >= offset) break;
    offset = Math.max(offset - insertion.text.length, insertion.offset);
  }
  return offset - lineOffset;
}
