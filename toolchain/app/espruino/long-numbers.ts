/** Spells the numbers that Espruino's parser would miss and that no short fraction gives. */
import type { Program } from "acorn";
import { nodesOf, numberIn, replaceNode } from "../../syntax-tree.js";
import { exactFraction } from "./repair.js";
import { codeAt } from "./mend/editor.js";

/** Espruino reads whole numbers into 64 signed bits. */
const WHOLE_MAX = 2 ** 63;
const STEP_BITS = 62;

/** As a whole number and powers of two, whose product is exact. */
export function spellLongNumbers(program: Program): void {
  for (const node of nodesOf(program)) {
    const value = numberIn(node);
    if (value === undefined || !Number.isFinite(value)) continue;
    if (value < WHOLE_MAX && (Number.isInteger(value * 2) || exactFraction(value))) continue;
    let [whole, bits] = [value, 0];
    for (; !Number.isInteger(whole); bits--) whole *= 2;
    for (; whole % 2 === 0; bits++) whole /= 2;
    let text = String(whole);
    for (let left = Math.abs(bits); left > 0; left -= STEP_BITS) {
      text += `${bits < 0 ? "/" : "*"}${2n ** BigInt(Math.min(left, STEP_BITS))}`;
    }
    replaceNode(node, codeAt(node)`${text}`);
  }
}
