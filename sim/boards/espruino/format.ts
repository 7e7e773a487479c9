/** How Espruino prints values. */
import { isUtf8 } from "node:buffer";
import { types } from "node:util";
import type { Members } from "./library/convert.js";
import { inspect } from "./library/json-print.js";

/** What `console.log` prints. */
export function formatLine(values: unknown[], globals?: Members): string {
  return values
    .map((value) => (typeof value === "string" ? value : inspect(value, globals)))
    .join(" ");
}

/** A board's strings are bytes. Those that are UTF-8 are shown as the text that they spell. */
export function toText(bytes: string): string {
  const buffer = Buffer.from(bytes, "latin1");
  return isUtf8(buffer) && buffer.toString("latin1") === bytes ? buffer.toString() : bytes;
}

/** Flattens strings, numbers, arrays and `{ data, count }` into bytes, as `E.toString` does. */
export function toBytes(value: unknown): string {
  if (typeof value === "string") return value;
  if (typeof value !== "object" || value === null) return String.fromCharCode(Number(value) & 255);
  if (Array.isArray(value) || ArrayBuffer.isView(value)) {
    // Every packet comes through here, and an index is the fastest way over another realm's array.
    const items = value as unknown[];
    let bytes = "";
    for (let index = 0; index < items.length; index++) bytes += toBytes(items[index]);
    return bytes;
  }
  if (types.isArrayBuffer(value)) return Buffer.from(value).toString("latin1");
  if ("data" in value && "count" in value) return toBytes(value.data).repeat(Number(value.count));
  throw new TypeError("Expecting a string, a number, an array or { data, count }");
}
