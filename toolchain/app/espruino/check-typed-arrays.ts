/** The simulator cannot take this member off V8's typed arrays, so an app must not read it. */
import type { AnyNode } from "acorn";
import { memberName } from "../../syntax-tree.js";

const SIZE = "BYTES_PER_ELEMENT";

export function typedArrayProblem(node: AnyNode, provided: Set<string>): string | undefined {
  if (memberName(node) !== SIZE || provided.has(`.${SIZE}`)) return undefined;
  return `Espruino has no ${SIZE}. Divide byteLength by length.`;
}
