/** A script as the interpreter runs it: counted, and with a way back to the user's lines. */
import { originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import type { AnyNode, Identifier, Node, SourceLocation } from "acorn";
import { fullAncestor } from "acorn-walk";
import { analyseScopes, nodesOf, parseScript, type Scope } from "../../../toolchain/syntax-tree.js";
import { Insertions } from "../espruino/insertions.js";
import { doubtfulCallback, isRejection, recoveriesOf } from "../espruino/late-errors.js";
import type { Source } from "../espruino/program.js";
import { countWork } from "../work/count-work.js";

export type ScriptKind = "app" | "stubs" | "firmware";

/** Firmware that throws a name, or keeps it as it does so, is passing on what the app threw. */
const PASSES_ON = /^(Identifier|AssignmentExpression)$/;
/** A user's script reports at least once in this much work, so that it can be stopped. */
const PAUSE_AFTER_US = 20_000;
const FUNCTION = /Function/;
const LOOP = /^(While|DoWhile|For|ForIn|ForOf)Statement$/;

/** What the board's `$line` stands for. It is 0 until some line of the user's runs. */
export class Lines {
  readonly places: (string | undefined)[] = [undefined];
  private readonly numbers = new Map<string, number>();

  numberOf(place: string): number {
    if (!this.numbers.has(place)) this.numbers.set(place, this.places.push(place) - 1);
    return this.numbers.get(place) as number;
  }
}

/** The names that only ever hold one function, which defines no other. */
function leavesOf({ variables }: Scope): string[] {
  return variables
    .filter(({ defs, references }) => {
      const declared = defs[0]?.node;
      const value = declared?.type === "VariableDeclarator" ? declared.init : undefined;
      if (!value || !FUNCTION.test(value.type)) return false;
      const isOnce = references.filter((use) => use.isWrite()).length === 1;
      return isOnce && nodesOf(value).filter(({ type }) => FUNCTION.test(type)).length === 1;
    })
    .map(({ name }) => name);
}

export class Script {
  readonly text: string;
  /** The names that it uses and the board lacks, unless a stub gives them. */
  readonly absentNames = new Set<string>();
  private readonly insertions: Insertions;
  private readonly map: TraceMap | undefined;

  constructor(
    private readonly source: Source,
    readonly kind: ScriptKind,
    lines: Lines,
    isAbsent: (name: string) => boolean,
  ) {
    const tree = parseScript(source.code);
    const insertions = new Insertions(source.code);
    const { top } = analyseScopes(tree);
    const uses = top.through;
    const free = new Set<Node>(uses.map((use) => use.identifier));
    const written = new Set(uses.filter((use) => use.isWrite()).map((use) => use.identifier.name));
    this.insertions = insertions;
    this.map = source.sourceMap ? new TraceMap(source.sourceMap) : undefined;

    const numberOf = (node: Node): number | string => {
      const { line, column } = (node.loc as SourceLocation).start;
      const place = this.placeOf(line, column)?.replace(/:\d+$/, "");
      return place ? lines.numberOf(place) : "$line";
    };
    // It starts with a name even in a helper that the build added, so that it can start a statement.
    const lineOf = (node: Node): string => `$line=${numberOf(node)},`;
    const ownerOf = (name: string, parent: AnyNode): string | undefined => {
      if (kind === "firmware") return name === "console" ? "$firmware" : undefined;
      if (kind === "stubs" && (name === "exports" || name === "module")) return "$stubs";
      if (written.has(name) || !isAbsent(name)) return undefined;
      this.absentNames.add(name);
      const isTested = parent.type === "UnaryExpression" && parent.operator === "typeof";
      return isTested ? "$tested" : "$absent";
    };
    fullAncestor(tree, (node, _state, ancestors) => {
      const parent = ancestors.at(-2) as AnyNode;
      if (node.type === "Identifier" && free.delete(node)) {
        const owner = ownerOf(node.name, parent);
        const key = parent.type === "Property" && parent.shorthand ? `${node.name}:` : "";
        if (owner) insertions.prefix(node, ` ${key}${owner}.`);
      }
      // A thrown string has no stack of its own.
      if (node.type === "ThrowStatement" && kind !== "firmware")
        insertions.surround(node.argument, " $thrown((", `),${numberOf(node)})`);
      else if (node.type === "ThrowStatement" && !PASSES_ON.test(node.argument.type))
        insertions.surround(node.argument, " $thrown((", "))");
      for (const block of recoveriesOf(node)) insertions.begin(block, "if($isAbandoning)throw 0;");
      if (kind === "firmware") return;
      if (isRejection(ancestors as AnyNode[]))
        insertions.surround(node, " $thrown(", `,${numberOf(node)})`);
      const callback = doubtfulCallback(node);
      if (callback) insertions.surround(callback, " $callback((", `),${numberOf(callback)})`);
      // What it runs is not counted, and may never return.
      const isEval = node.type === "CallExpression" && (node.callee as Identifier).name === "eval";
      if (isEval && node.arguments[0]) insertions.surround(node.arguments[0], "($pause(),", ")");
      // A few turns can double a string past all the host's memory.
      if (LOOP.test(node.type) && "body" in node) {
        insertions.surround(node.body as Node, "{$ballast[$ballast.length-1]||$pause();", "}");
      }
    });

    // Stubs take none of the board's time.
    const counter = kind === "stubs" ? "$stubUs" : "$us";
    countWork(tree, insertions, {
      add: (workUs, node) =>
        kind === "firmware"
          ? `$us+=${workUs}`
          : `${lineOf(node)}(${counter}+=${workUs})>${PAUSE_AFTER_US}&&$pause()`,
      sized: kind === "stubs" ? "$unsized" : "$sized",
      isFirmware: kind === "firmware",
    });
    // A stack trace has no place for what is not in flash, so the user's functions stay there.
    const moved = kind === "firmware" ? leavesOf(top) : [];
    this.text = insertions.code() + moved.map((name) => `\n;$moveToPool(${name})`).join("");
  }

  /** The place in the source of one in `text`. Both count from 1. */
  locate(line: number, column: number): string | undefined {
    return this.placeOf(line, this.insertions.sourceColumn(line, column - 1));
  }

  private placeOf(line: number, column: number): string | undefined {
    if (!this.map) return `${this.source.path}:${line}:${column + 1}`;
    const original = originalPositionFor(this.map, { line, column });
    if (original.source === null) return undefined;
    return `${original.source}:${original.line}:${original.column + 1}`;
  }
}
