/**
 * NodeMCU's `math.floor`, `%` and `%d` go through a 32-bit integer, so they are wrong for dates. This
 * mends them in the text of a Lua app, and moves no line.
 */
import type { Node } from "luaparse";
import { type Block, fieldOf, isGlobal, isMultiple, nodesOf, rangeOf } from "./syntax.js";

interface Edit {
  from: number;
  to: number;
  text: string;
}

const FLOOR = "driftlock_floor";
const MODULO = "driftlock_modulo";
const TRUNCATE = "driftlock_truncate";

/** Globals, since an app may have no local to spare. As chunks of their own, they leave an error to the app's line. */
const HELPERS = {
  [FLOOR]: 'require("driftlock").floor',
  [MODULO]: `loadstring('local a, b = ... if type(a) == "table" or type(b) == "table" then return a % b end return a - ${FLOOR}(a / b) * b', "=%")`,
  [TRUNCATE]: `loadstring('local a = ... + 0 return a < 0 and 0 - ${FLOOR}(-a) or ${FLOOR}(a)', "=%d")`,
};

const COMMENT_OR_PERCENT = /--\[(=*)\[[\s\S]*?\]\1\]|--[^\r\n]*|%/g;
const FORMAT_SPECIFIER = /%[-+ #\d.]*[%a-zA-Z]/g;

export function mendNumbers(code: string, chunk: Block): string {
  const edits = nodesOf(chunk).flatMap((node) => [
    ...mendFloor(node),
    ...mendModulo(node, code),
    ...mendFormat(node),
  ]);
  if (edits.length === 0) return code;
  const prelude = Object.entries(HELPERS)
    .filter(([name]) => name === FLOOR || edits.some(({ text }) => text.includes(name)))
    .map(([name, value]) => `${name} = ${value}; `);
  // From the end, so that no edit moves another. Of two at one place, the outer comes later and goes first.
  const mended = edits
    .sort((a, b) => b.from - a.from || b.to - a.to)
    .reduce((text, edit) => text.slice(0, edit.from) + edit.text + text.slice(edit.to), code);
  return prelude.join("") + mended.replace(/^#/, "--");
}

function mendFloor(node: Node): Edit[] {
  if (fieldOf(node, (base) => isGlobal(base, "math")) !== "floor") return [];
  const [from, to] = rangeOf(node);
  const lineCount = (node.loc?.end.line ?? 0) - (node.loc?.start.line ?? 0);
  return [{ from, to, text: ` ${FLOOR}${"\n".repeat(lineCount)}` }];
}

function mendModulo(node: Node, code: string): Edit[] {
  if (node.type !== "BinaryExpression" || node.operator !== "%") return [];
  const gapFrom = rangeOf(node.left)[1];
  const gap = code.slice(gapFrom, rangeOf(node.right)[0]);
  const operator = [...gap.matchAll(COMMENT_OR_PERCENT)].find(([text]) => text === "%");
  const from = gapFrom + (operator?.index ?? 0);
  return [{ from, to: from + 1, text: "," }, ...wrap(node, MODULO)];
}

/** Only a plain `%d` in a format that is written out. */
function mendFormat(node: Node): Edit[] {
  if (node.type !== "CallExpression" || node.base.type !== "MemberExpression") return [];
  const { base, identifier, indexer } = node.base;
  if (identifier.name !== "format" || (indexer === "." && !isGlobal(base, "string"))) return [];
  const [format, ...values] = indexer === ":" ? [base, ...node.arguments] : node.arguments;
  if (format?.type !== "StringLiteral") return [];
  const specifiers = [...format.raw.matchAll(FORMAT_SPECIFIER)].filter(([text]) => text !== "%%");
  if (values.length < specifiers.length && values.slice(-1).some(isMultiple)) values.pop();
  return specifiers.flatMap(({ 0: text, index }, at) => {
    if (text !== "%d" || !values[at]) return [];
    const from = rangeOf(format)[0] + index;
    return [{ from, to: from + text.length, text: "%.0f" }, ...wrap(values[at], TRUNCATE)];
  });
}

/** The outer parentheses prevent a tail call, which would drop the app's line from a traceback. */
function wrap(node: Node, helper: string): Edit[] {
  const [from, to] = rangeOf(node);
  return [
    { from, to: from, text: `(${helper}(` },
    { from: to, to, text: "))" },
  ];
}
