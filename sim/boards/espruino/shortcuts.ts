/**
 * Firmware spends its time in a few built-ins, and uses them only as V8's give the same answer, but
 * for the last bit of a root. So it calls V8's, which are inlined, and are kept under other names.
 */
import type { AnyNode, Program } from "acorn";
import { simple } from "acorn-walk";
import { digitsOf } from "../../../gateway/services/digits.js";
import { memberName, objectName } from "../../../toolchain/syntax-tree.js";
import type { Insertions } from "./insertions.js";
import type { Natives } from "./library/natives.js";

const SHORTCUT_MARK = "$";

const OF_MATH = ["abs", "floor", "max", "min", "sqrt"];
const OF_ARRAYS = ["filter", "join", "map", "shift"];
const OF_STRINGS = ["charCodeAt", "split", "substr"];

/** It gives what V8's does, but every message is a list of numbers, which that is slow to print. */
function join(this: unknown[], separator = ","): string {
  let text = "";
  for (let index = 0; index < this.length; index++) {
    const item = this[index];
    if (index > 0) text += separator;
    text += typeof item === "number" ? digitsOf(item) : `${item ?? ""}`;
  }
  return text;
}

/** Call it before V8's members are replaced. */
export function keepShortcuts({ Array, Math, String }: Natives): void {
  const keep = (owner: object, names: string[]): void => {
    for (const name of names) {
      const value = name === "join" ? join : Reflect.get(owner, name);
      Object.defineProperty(owner, SHORTCUT_MARK + name, { value });
    }
  };
  keep(Math, OF_MATH);
  keep(Array.prototype, OF_ARRAYS);
  keep(String.prototype, OF_STRINGS);
}

export function takeShortcuts(tree: Program, insertions: Insertions): void {
  const redirect = (member: AnyNode, names: string[]): void => {
    if (member.type !== "MemberExpression" || member.computed) return;
    if (names.includes(memberName(member) ?? "")) insertions.prefix(member.property, SHORTCUT_MARK);
  };
  simple(tree, {
    CallExpression: ({ callee }) => redirect(callee, [...OF_ARRAYS, ...OF_STRINGS]),
    MemberExpression: (member) => redirect(member, objectName(member) === "Math" ? OF_MATH : []),
  });
}
