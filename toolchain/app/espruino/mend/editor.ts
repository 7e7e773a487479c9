/** What the mends of an app build new code with: snippets, temporaries and calls to helpers. */
import type { AnyNode, Program, Statement } from "acorn";
import { parseExpressionAt } from "acorn";
import { fullAncestor } from "acorn-walk";
import { nodeAt, nodesOf, replaceNode } from "../../../syntax-tree.js";
import { isFunction } from "./reading.js";

/** A node, and those around it from the program inward. */
export interface Site<Node extends AnyNode = AnyNode> {
  node: Node;
  parent: AnyNode;
  ancestors: AnyNode[];
}

/** Every node but the program. Children come first, so a mend sees its operands mended. */
export function sitesOf(program: Program): Site[] {
  const sites: Site[] = [];
  fullAncestor(program, (node, _, path) => {
    const ancestors = path.slice(0, -1) as AnyNode[];
    if (node !== program) sites.push({ node, parent: ancestors.at(-1) as AnyNode, ancestors });
  });
  return sites;
}

/** Source text, or a node to put in as it is. */
export type Part = AnyNode | string;

/**
 * ``codeAt(origin)`${a} + 1` `` is a new expression that maps to `origin`. A statement is put in
 * as `${statement};`. Nodes are copied, so `origin` may be among them and then be replaced.
 */
export function codeAt(origin: AnyNode) {
  return (texts: TemplateStringsArray, ...parts: Part[]): AnyNode => {
    const holes = parts.map((part, at) => (typeof part === "string" ? part : `$hole${at}`));
    const text = String.raw({ raw: texts }, ...holes);
    const root = parseExpressionAt(`(${text})`, 0, { ecmaVersion: 2022 });
    for (const node of nodesOf(root).reverse()) {
      const { start, end, range, loc } = origin;
      const hole = node.type === "ExpressionStatement" ? node.expression : node;
      const isHole = hole.type === "Identifier" && hole.name.startsWith("$hole");
      const part = isHole ? (parts[Number(hole.name.slice("$hole".length))] as AnyNode) : undefined;
      if (part && (hole === node || /(Statement|Declaration)$/.test(part.type))) {
        replaceNode(node, part);
      } else {
        Object.assign(node, { start, end, range, loc });
      }
    }
    return root;
  };
}

/** As `codeAt`, for statements. They come as one block. */
export function blockAt(origin: AnyNode) {
  return (texts: TemplateStringsArray, ...parts: Part[]): AnyNode & { body: Statement[] } => {
    // The loop lets the text hold a `break` or a `continue`.
    const wrapped = [...texts];
    wrapped[0] = `function () { for (;;) { ${wrapped[0]}`;
    wrapped[wrapped.length - 1] += " } }";
    const made = codeAt(origin)(wrapped as never, ...parts);
    return (made as never as { body: { body: { body: never }[] } }).body.body[0].body;
  };
}

export function sequenceAt(origin: AnyNode, expressions: AnyNode[]): AnyNode {
  if (expressions.length === 1) return expressions[0];
  return nodeAt(origin, { type: "SequenceExpression", expressions });
}

/** Puts statements first in a body, after its directives. */
export function prepend(body: AnyNode[], statements: AnyNode[]): void {
  body.splice(
    body.filter((each) => "directive" in each && each.directive).length,
    0,
    ...statements,
  );
}

/** Variables for values in passing. Each costs a board memory, so a function reuses its own. */
export class Temporaries {
  private readonly counts = new Map<AnyNode, number>();

  constructor(private readonly prefix: string) {}

  /** Gives out names that hold their values while the site's node runs. */
  at({ node, ancestors }: Site): () => string {
    const owner = ancestors.findLast(isFunction) ?? ancestors[0];
    let count = nodesOf(node).reduce((most, each) => Math.max(most, this.numberOf(each)), 0);
    return () => {
      count += 1;
      this.counts.set(owner, Math.max(count, this.counts.get(owner) ?? 0));
      return `${this.prefix}${count}`;
    };
  }

  declare(): void {
    for (const [owner, count] of this.counts) {
      const used = new Set(nodesOf(owner).map((each) => this.numberOf(each)));
      const names = [...used].filter((each) => each > 0 && each <= count);
      const declared = blockAt(owner)`var ${names.map((each) => this.prefix + each).join()};`;
      const { body } = isFunction(owner) ? (owner.body as { body: AnyNode[] }) : (owner as Program);
      prepend(body, declared.body);
    }
  }

  private numberOf(node: AnyNode): number {
    if (node.type !== "Identifier" || !node.name.startsWith(this.prefix)) return 0;
    return Number(node.name.slice(this.prefix.length)) || 0;
  }
}
