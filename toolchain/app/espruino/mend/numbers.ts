/** Gives the numbers that Espruino's parser or its powers and roots would miss. */
import type { AnyNode, Program } from "acorn";
import {
  analyseScopes,
  memberName,
  nodesOf,
  numberIn,
  objectName,
  replaceNode,
  type Scopes,
} from "../../../syntax-tree.js";
import { codeAt, type Site, sitesOf } from "./editor.js";
import { definitionOf } from "./reading.js";

/** Espruino reads whole numbers into 64 signed bits. */
const WHOLE_MAX = 2 ** 63;
const STEP_BITS = 62;
/** Espruino multiplies up to this exponent, and takes logarithms for any other. */
const MULTIPLIED_EXPONENT_MAX = 9;
/** Powers of ten above this are not exact doubles. */
const EXACT_EXPONENT_MAX = 22;

export function mendNumbers(program: Program, prefix: string): void {
  foldPowers(program);
  const scopes = analyseScopes(program);
  for (const site of sitesOf(program)) {
    const { node } = site;
    const code = codeAt(node);
    if (node.type === "Literal") {
      spellLongNumber(node);
    } else if (node.type === "UnaryExpression" && node.operator === "-") {
      // Espruino negates by subtracting from 0.
      if (numberIn(node.argument) === 0) replaceNode(node, code`0 / -1`);
    } else if (node.type === "MemberExpression" && isInexact(site) && isMath(node.object, scopes)) {
      const helper = code`${prefix + memberName(node)}`;
      replaceNode(
        node,
        node.object.type === "Identifier" ? helper : code`${node.object}, ${helper}`,
      );
    }
  }
}

/** A spread or a pattern reaches it through a variable of swc's. */
function isMath(node: AnyNode, scopes: Scopes): boolean {
  let value = definitionOf(node, scopes);
  if (value.type === "AssignmentExpression") value = value.right;
  if (value.type === "SequenceExpression") value = value.expressions.at(-1) as AnyNode;
  const reference = scopes.referenceAt(value);
  return reference?.identifier.name === "Math" && !reference.resolved;
}

/** Of a member of `Math`. swc has made each `**` a `Math.pow`. */
function isInexact({ node, parent }: Site): boolean {
  const name = memberName(node);
  if (name !== "pow" && name !== "sqrt") return false;
  if (parent.type === "AssignmentExpression") return parent.left !== node;
  if (name === "sqrt" || parent.type !== "CallExpression" || parent.callee !== node) return true;
  const exponent = numberIn(parent.arguments[1]) ?? Number.NaN;
  return !Number.isInteger(exponent) || exponent > MULTIPLIED_EXPONENT_MAX;
}

/** One that no short fraction gives becomes a whole number and powers of two, which is exact. */
function spellLongNumber(node: AnyNode): void {
  const value = numberIn(node);
  if (value === undefined || !Number.isFinite(value)) return;
  if (value < WHOLE_MAX && (Number.isInteger(value * 2) || exactFraction(value))) return;
  let [whole, bits] = [value, 0];
  for (; !Number.isInteger(whole); bits--) whole *= 2;
  for (; whole % 2 === 0; bits++) whole /= 2;
  let text = String(whole);
  for (let left = Math.abs(bits); left > 0; left -= STEP_BITS) {
    text += `${bits < 0 ? "/" : "*"}${2n ** BigInt(Math.min(left, STEP_BITS))}`;
  }
  replaceNode(node, codeAt(node)`${text}`);
}

/** Espruino's `Math.pow(2, 32)`, which `2 ** 32` becomes, is 4294967295.999997. */
export function foldPowers(root: AnyNode): void {
  for (const node of nodesOf(root)) {
    if (node.type !== "CallExpression") continue;
    if (objectName(node.callee) !== "Math" || memberName(node.callee) !== "pow") continue;
    const [base = Number.NaN, exponent = Number.NaN] = node.arguments.map(numberIn);
    const value = base ** exponent;
    if (Number.isFinite(value)) replaceNode(node, { type: "Literal", value });
  }
}

/** The numerator and denominator of a decimal, if both are exact doubles. */
export function exactFraction(value: number): number[] | undefined {
  const [mantissa, exponent] = value.toExponential().split("e");
  const digits = mantissa.replace(".", "");
  const places = digits.length - 1 - Number(exponent);
  if (!Number.isSafeInteger(Number(digits)) || places > EXACT_EXPONENT_MAX) return undefined;
  const terms = [Number(digits), Number(`1e${places}`)];
  for (const factor of [2, 5]) {
    while (terms.every((term) => term % factor === 0)) {
      terms[0] /= factor;
      terms[1] /= factor;
    }
  }
  return terms;
}
