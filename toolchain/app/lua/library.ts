/** The part of JavaScript's standard library that an app may use. */
import { readFileSync } from "node:fs";
import type { Node, Program } from "typescript";
import { packagePath } from "../../package-path.js";
import { ts } from "./compile-lua.js";

export const HELPERS = packagePath("firmware", "nodemcu", "javascript");

/** The local through which an app's Lua reaches the helpers. */
export const HELPERS_NAME = "____javascript";

const HELPER_NAMES = new Set(
  readFileSync(`${HELPERS}.lua`, "latin1").match(/(?<=^function exports\.)\w+/gm),
);

const SECOND_NAMES: Record<string, string> = {
  Boolean: "isTruthy",
  "Number.parseFloat": "parseFloat",
  "Number.parseInt": "parseInt",
};

/** What needs no call to a helper of its name. */
const KEPT = new Set(
  Object.entries({
    "": "Infinity NaN isFinite isNaN Map Set",
    Array:
      "concat entries flatMap from isArray length pop reduce reduceRight reverse shift unshift",
    Boolean: "toString",
    Generator: "next",
    IteratorReturnResult: "done value",
    IteratorYieldResult: "done value",
    Map: "clear delete entries forEach get has keys set size values",
    Math: "abs random sqrt E LN10 LN2 LOG10E LOG2E PI SQRT1_2 SQRT2",
    Number:
      "isFinite isNaN EPSILON MAX_SAFE_INTEGER MAX_VALUE MIN_SAFE_INTEGER NaN NEGATIVE_INFINITY POSITIVE_INFINITY",
    Object: "assign",
    Set: "add clear delete entries forEach has keys size values",
    String: "concat fromCharCode length repeat split toLowerCase toString toUpperCase",
  }).flatMap(([owner, names]) =>
    names.split(" ").map((name) => (owner ? `${owner}.${name}` : name)),
  ),
);

/** Such as `parseInt` or `Array.sort`, if the node names something of the standard library. */
export function libraryNameOf(program: Program, node: Node): string | undefined {
  if (!ts.isIdentifier(node) && !ts.isPropertyAccessExpression(node)) return undefined;
  const symbol = program.getTypeChecker().getSymbolAtLocation(node);
  const declaration = symbol?.declarations?.[0];
  if (!declaration || !program.isSourceFileDefaultLibrary(declaration.getSourceFile())) {
    return undefined;
  }
  if (!ts.isInterfaceDeclaration(declaration.parent)) return symbol.name;
  return `${declaration.parent.name.text.replace(/^Readonly|Constructor$/, "")}.${symbol.name}`;
}

export function helperOf(libraryName: string): string | undefined {
  const name = SECOND_NAMES[libraryName] ?? libraryName.replace(".", "_");
  return HELPER_NAMES.has(name) ? name : undefined;
}

/** Our own text for a file of typescript-to-lua's library, whose Map and Set fail on NaN and on change. */
export function replacementOf(path: string): string | undefined {
  const name = /lualib[\\/]\w+[\\/](Map|Set)\.lua$/.exec(path)?.[1];
  const parts = `__TS__Class(), Symbol.iterator, __TS__Iterator, ${name === "Set"}`;
  return name && `local ${name} = ${HELPERS_NAME}.collection(${parts})\n`;
}

export function isAvailable(libraryName: string): boolean {
  return KEPT.has(libraryName) || helperOf(libraryName) !== undefined;
}
