/** Chooses each number's text. Espruino takes `6e8` for a float, which some built-ins refuse. */
import type { AnyNode, Program } from "acorn";
import { nodesOf, numberIn } from "../../syntax-tree.js";

/** Beyond this Espruino has only floats. The sign is not part of a literal. */
const INTEGER_MAX = 2 ** 31;
/** Espruino reads digits into 64 signed bits. */
const DIGITS_MAX = 2 ** 63;

export function spellNumbers(program: Program): void {
  const nodes = nodesOf(program);
  // A fraction such as `1/1e9` is a float whatever its terms are.
  const divided = new Set(
    nodes.flatMap((node): AnyNode[] =>
      node.type === "BinaryExpression" &&
      node.operator === "/" &&
      node.left.type === "Literal" &&
      node.right.type === "Literal"
        ? [node.left, node.right]
        : [],
    ),
  );
  for (const node of nodes) {
    const value = numberIn(node);
    if (value === undefined) continue;
    const isInteger = Number.isInteger(value) && value <= INTEGER_MAX && !divided.has(node);
    Object.assign(node, { raw: isInteger ? String(value) : shortest(value) });
  }
}

function shortest(value: number): string {
  if (!Number.isFinite(value)) return "1e999";
  if (!Number.isInteger(value)) return String(value).replace(/^0\./, ".");
  if (value >= DIGITS_MAX) return value.toExponential().replace("+", "");
  // Espruino applies an exponent ten at a time, which is exact only for safe integers.
  if (!Number.isSafeInteger(value)) return String(value);
  return String(value).replace(/0{3,}$/, (zeros) => `e${zeros.length}`);
}
