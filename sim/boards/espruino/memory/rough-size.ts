import { types } from "node:util";
import {
  bufferVariables,
  type Layout,
  nameVariables,
  stringVariables,
} from "../../../../toolchain/boards/variables.js";

/** A closure with a few parameters, a few scopes deep. */
const FUNCTION_VARIABLES = 12;
/** The object, its prototype's name, and the state of a Date or the like. */
const OBJECT_VARIABLES = 4;
const SCANNED_ITEMS_MAX = 100_000;

/** Quickly, the most that a new value takes. Objects more than `levels` deep in it are not new. */
export function roughSize(layout: Layout, value: unknown, levels: number): number {
  if (typeof value === "string") return stringVariables(layout, value.length);
  if (typeof value !== "object" || value === null) {
    return typeof value === "function" && levels > 0 ? FUNCTION_VARIABLES : 1;
  }
  if (levels === 0) return 0;
  let size = OBJECT_VARIABLES;
  if (Array.isArray(value)) {
    if (value.length > SCANNED_ITEMS_MAX) return 2 * value.length;
    for (let at = 0; at < value.length; at++) size += 1 + roughSize(layout, value[at], levels - 1);
  } else if ("byteLength" in value && (ArrayBuffer.isView(value) || types.isArrayBuffer(value))) {
    size += bufferVariables(layout, value.byteLength);
  } else {
    for (const key of Object.keys(value)) {
      // To read a getter would run the script.
      const item = Object.getOwnPropertyDescriptor(value, key)?.value;
      size += nameVariables(layout, key.length) + roughSize(layout, item, levels - 1);
    }
  }
  return size;
}
