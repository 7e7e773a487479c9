/** Writes a tree as the shortest plain text. It keeps the order of every operation. */
import type { Expression, Identifier, Node, Statement } from "luaparse";
import { quoteLua } from "../../install/lua-literal.js";
import { type Block, nodesOf, type Variable } from "./syntax.js";

const PRECEDENCE = new Map(
  ["or", "and", "< > <= >= ~= ==", "..", "+ -", "* / %", "unary", "^"].flatMap((level, rank) =>
    level.split(" ").map((operator) => [operator, rank] as const),
  ),
);
const UNARY = PRECEDENCE.get("unary") as number;
const ATOM = UNARY + 2;
const SHORT_KEYWORDS = ["do", "if", "in", "or", "and", "end", "for", "nil", "not"];

/** An integer build cannot parse a point or an exponent, and must get as far as its refusal. */
function spellNumber(value: number): string {
  if (value < 0) return `(-${spellNumber(-value)})`;
  // Not 1/0: a function keeps one constant for 0 and -0, whichever comes first.
  if (value === Infinity) return "(2^1024)";
  const [mantissa, power] = value.toExponential().split("e");
  const digits = mantissa.replace(".", "");
  const zeros = Number(power) - digits.length + 1;
  if (zeros >= 0) return digits + "0".repeat(zeros);
  const divisor = `1${"0".repeat(-zeros)}`;
  return Number(digits) / Number(divisor) === value ? `(${digits}/${divisor})` : String(value);
}

function join(...parts: string[]): string {
  return parts.reduce((left, right) => {
    const wouldFuse = /^(\w\w|--|\d\.|\.\.|\.\d|\[\[)$/.test(left.slice(-1) + right.slice(0, 1));
    return left + (wouldFuse ? " " : "") + right;
  }, "");
}

function rankOf(node: Expression): number {
  if (node.type === "UnaryExpression") return UNARY;
  return "operator" in node ? (PRECEDENCE.get(node.operator) as number) : ATOM;
}

/** Stands in the text until the lines are laid out. No literal has a raw line break. */
const LINE_MARK = /\n(\d+)\n/;

export function printLua(chunk: Block): string {
  return printMarked(chunk, () => undefined);
}

/** Breaks the line wherever `originOf` changes, and returns each line's origin too. The first is 0. */
export function printLuaInLines(
  chunk: Block,
  originOf: (node: Node) => number | undefined,
): { text: string; origins: number[] } {
  const [first, ...rest] = printMarked(chunk, originOf).split(LINE_MARK);
  const [lines, origins] = [[first], [0]];
  for (let at = 0; at < rest.length; at += 2) {
    if (Number(rest[at]) === origins.at(-1)) {
      lines.push(join(lines.pop() as string, rest[at + 1]));
    } else {
      origins.push(Number(rest[at]));
      lines.push(rest[at + 1]);
    }
  }
  return { text: lines.join("\n"), origins };
}

function printMarked(chunk: Block, originOf: (node: Node) => number | undefined): string {
  const nodes = nodesOf(chunk);
  const fields = new Set<Node>(
    nodes.flatMap((node) => {
      if (node.type === "MemberExpression") return [node.identifier];
      return node.type === "TableKeyString" ? [node.key] : [];
    }),
  );
  const globals = nodes.flatMap((node) =>
    node.type === "Identifier" && !node.variable && !fields.has(node) ? [node.name] : [],
  );
  const taken = new Set([...SHORT_KEYWORDS, ...globals]);
  const names = new Map<Variable, string>();
  /** The file's own locals are capitals, which leaves the other letters to every function. */
  const nextIndex = { outer: 0, inner: 0 };
  let depth = 0;

  function add(node: Node): string {
    if (node.type !== "Identifier") return "...";
    let name: string;
    do {
      name = "";
      for (let rest = nextIndex[depth > 1 ? "inner" : "outer"]++; rest >= 0; ) {
        name = String.fromCharCode((depth > 1 ? 97 : 65) + (rest % 26)) + name;
        rest = Math.floor(rest / 26) - 1;
      }
    } while (taken.has(name));
    names.set(node.variable as Variable, name);
    return name;
  }

  function scoped(print: () => string): string {
    const { inner } = nextIndex;
    depth++;
    const text = print();
    depth--;
    nextIndex.inner = inner;
    return text;
  }

  function statements(block: Block): string {
    const texts = block.map(statement);
    return join(
      ...texts.map((text, at) =>
        marked(block[at], at > 0 && text.startsWith("(") ? `;${text}` : text),
      ),
    );
  }

  function marked(node: Node, text: string): string {
    const origin = originOf(node);
    return origin === undefined ? text : `\n${origin}\n${text}`;
  }

  const body = (block: Block): string => scoped(() => statements(block));
  const list = (items: Expression[]): string =>
    items
      .map((item) => marked(item, "isSingle" in item && item.isSingle ? wrap(item) : print(item)))
      .join();
  const wrap = (node: Expression): string => `(${print(node)})`;
  const operand = (node: Expression, rankMin: number): string =>
    rankOf(node) < rankMin ? wrap(node) : print(node);
  const prefix = (node: Expression): string =>
    /^(Identifier|(Member|Index|\w*Call)Expression)$/.test(node.type) ? print(node) : wrap(node);

  function nameOf({ variable, name }: Identifier): string {
    const short = variable ? names.get(variable) : name;
    if (short === undefined) throw new Error(`The local ${name} is used outside its scope`);
    return short;
  }

  function print(node: Expression): string {
    switch (node.type) {
      case "Identifier":
        return nameOf(node);
      case "StringLiteral":
        return quoteLua(node.value);
      case "NumericLiteral":
        return spellNumber(node.value);
      case "BooleanLiteral":
      case "NilLiteral":
      case "VarargLiteral":
        return node.raw;
      case "UnaryExpression":
        return join(node.operator, operand(node.argument, UNARY));
      case "BinaryExpression":
      case "LogicalExpression": {
        const rank = rankOf(node);
        const rightward = node.operator === ".." || node.operator === "^" ? 1 : 0;
        const left = operand(node.left, rank + rightward);
        return join(left, node.operator, operand(node.right, rank + 1 - rightward));
      }
      case "MemberExpression":
        return prefix(node.base) + node.indexer + node.identifier.name;
      case "IndexExpression":
        return `${prefix(node.base)}[${print(node.index)}]`;
      case "CallExpression":
        return `${prefix(node.base)}(${list(node.arguments)})`;
      case "TableCallExpression":
        return prefix(node.base) + print(node.arguments);
      case "StringCallExpression":
        return prefix(node.base) + print(node.argument);
      case "TableConstructorExpression":
        return `{${node.fields.map((field) => {
          if (field.type === "TableValue") return list([field.value]);
          const key = field.type === "TableKey" ? `[${print(field.key)}]` : field.key.name;
          return `${key}=${print(field.value)}`;
        })}}`;
      case "FunctionDeclaration":
        return scoped(() =>
          join(`function(${node.parameters.map(add)})`, statements(node.body), "end"),
        );
    }
  }

  function statement(node: Statement): string {
    switch (node.type) {
      case "LocalStatement": {
        const values = node.init.length > 0 ? `=${list(node.init)}` : "";
        return `local ${node.variables.map(add)}${values}`;
      }
      case "AssignmentStatement":
        return `${list(node.variables)}=${list(node.init)}`;
      case "CallStatement":
        return print(node.expression);
      case "ReturnStatement":
        return join("return", list(node.arguments));
      case "BreakStatement":
        return "break";
      case "DoStatement":
        return join("do", body(node.body), "end");
      case "WhileStatement":
        return join("while", print(node.condition), "do", body(node.body), "end");
      case "RepeatStatement":
        return scoped(() => join("repeat", statements(node.body), "until", list([node.condition])));
      case "IfStatement": {
        const clauses = node.clauses.map((clause, at) =>
          clause.type === "ElseClause"
            ? join("else", body(clause.body))
            : join(at > 0 ? "elseif" : "if", list([clause.condition]), "then", body(clause.body)),
        );
        return join(...clauses, "end");
      }
      case "ForNumericStatement": {
        const range = list([node.start, node.end, ...(node.step ? [node.step] : [])]);
        return scoped(() =>
          join("for", add(node.variable), "=", range, "do", statements(node.body), "end"),
        );
      }
      case "ForGenericStatement": {
        const source = list(node.iterators);
        return scoped(() =>
          join(
            "for",
            `${node.variables.map(add)}`,
            "in",
            source,
            "do",
            statements(node.body),
            "end",
          ),
        );
      }
      default:
        throw new Error(`Lua 5.1 has no ${node.type}`);
    }
  }

  return body(chunk);
}
