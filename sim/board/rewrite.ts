/**
 * Points a script's global names at `$scope`, so that one compiled copy serves every board.
 * It only inserts text, and never a line break, so positions are easy to map back.
 */
import { type AnyNode, type Node, parse } from "acorn";
import { fullAncestor } from "acorn-walk";
import { analyze } from "eslint-scope";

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
  /** Its top-level declarations, and whether each is a plain `var`. */
  declared: Map<string, boolean>;
  /** The free names whose members it assigns to, or whose prototype it reaches for. */
  patchedNames: Set<string>;
}

const LOOP = /^(While|DoWhile|For|ForIn|ForOf)Statement$/;

/** A `guarded` script also has its loops counted, its throws located and its `this` confined. */
export function rewrite(source: string, guarded: boolean): Rewritten {
  const tree = parse(source, { ecmaVersion: 2022, ranges: true });
  const [top] = analyze(tree, { ecmaVersion: 2022 }).scopes;
  const declared = new Map(
    top.variables.map(({ name, defs }) => [name, defs.every((def) => def.parent?.kind === "var")]),
  );
  const free = new Set<Node>(
    top.through.map((use) => use.identifier).filter(({ name }) => !declared.has(name)),
  );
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
      const isTypeof = parent.type === "UnaryExpression" && /typeof|delete/.test(parent.operator);
      const key = parent.type === "Property" && parent.shorthand ? `${node.name}:` : "";
      prefixes.push({ offset: node.start, text: ` ${key}${isTypeof ? "$global" : "$scope"}.` });
    }
    if (!guarded) return;
    if (LOOP.test(node.type) && "body" in node) surround(node.body as Node, "{$hooks.turn();", "}");
    if (node.type === "ThrowStatement") surround(node.argument, " $hooks.thrown((", "))");
    if (node.type === "ThisExpression") {
      const followsNew = /\bnew\s+$/.test(source.slice(Math.max(node.start - 40, 0), node.start));
      surround(node, followsNew ? "($self(" : "$self(", followsNew ? "))" : ")");
    }
  });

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
  if (member.property.type === "Identifier" && member.property.name === "prototype") return true;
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
