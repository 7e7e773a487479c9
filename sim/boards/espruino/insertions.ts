/** Text added to a script, or put over its own. It never adds a line break, so positions are easy to map back. */
import type { Node } from "acorn";

interface Insertion {
  offset: number;
  text: string;
  /** Among those at one offset, the lowest comes first. */
  rank: number;
}

/** Any number of passes may add to one script. What they add nests as the nodes do. */
export class Insertions {
  private readonly all: Insertion[] = [];
  /** Characters that replace the source's, by offset. */
  private readonly overwritten = new Map<number, string>();

  constructor(readonly source: string) {}

  /** Of two calls for nodes with the same span, the later goes outside. */
  surround({ start, end }: Pick<Node, "start" | "end">, before: string, after: string): void {
    const length = end - start;
    this.all.unshift({ offset: start, text: before, rank: -length });
    this.all.push({ offset: end, text: after, rank: length - 2 * this.source.length - 1 });
  }

  /** Puts a statement first in a block. */
  begin(block: Node, statement: string): void {
    this.surround({ start: block.start + 1, end: block.end }, statement, "");
  }

  /** Text that touches the node, inside all that surrounds it. */
  prefix(node: Node, text: string): void {
    this.all.push({ offset: node.start, text, rank: 0 });
  }

  /** Replaces as many characters as `text` has. */
  overwrite(offset: number, text: string): void {
    for (const [index, character] of [...text].entries()) {
      this.overwritten.set(offset + index, character);
    }
  }

  code(): string {
    const characters = this.source.split("");
    for (const [offset, character] of this.overwritten) characters[offset] = character;
    const source = characters.join("");
    let code = "";
    let copied = 0;
    for (const { offset, text } of this.inOrder()) {
      code += source.slice(copied, offset) + text;
      copied = offset;
    }
    return code + source.slice(copied);
  }

  /** The column in the source of a column in `code()`. Lines count from 1, and columns from 0. */
  sourceColumn(line: number, column: number): number {
    const linesAbove = this.source.split("\n", line - 1);
    const lineOffset = linesAbove.reduce((sum, text) => sum + text.length + 1, 0);
    let offset = lineOffset + column;
    for (const insertion of this.inOrder()) {
      if (insertion.offset < lineOffset) continue;
      if (insertion.offset >= offset) break;
      offset = Math.max(offset - insertion.text.length, insertion.offset);
    }
    return offset - lineOffset;
  }

  private inOrder(): Insertion[] {
    return this.all.sort((a, b) => a.offset - b.offset || a.rank - b.rank);
  }
}
