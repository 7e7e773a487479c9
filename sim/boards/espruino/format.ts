/** How Espruino prints values. */
import { isUtf8 } from "node:buffer";

const DECIMALS_MAX = 11;
const DEPTH_MAX = 8;
const LONG_FRACTION = new RegExp(`\\.\\d{${DECIMALS_MAX + 1}}`);
const STRING_OR_FRACTION = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d+\.\d+(?:e[+-]\d+)?/g;

/** The number that comes back when Espruino's print of it is parsed. */
function printedNumber(value: number): number {
  // Very small numbers are printed with an exponent, and keep their digits.
  if (Number.isInteger(value) || Math.abs(value) < 1e-6) return value;
  return Number(value.toFixed(DECIMALS_MAX));
}

/** Rounds the numbers in a JSON text as Espruino prints them. */
export function printedJson(json: string): string {
  if (!LONG_FRACTION.test(json)) return json;
  return json.replace(STRING_OR_FRACTION, (token) =>
    token.startsWith('"') ? token : String(printedNumber(Number(token))),
  );
}

/** Espruino rounds only the last decimal, and never carries: 21.96 gives "21.9", and 29.7 "29". */
export function toFixed(value: number, decimals: number): string {
  if (!Number.isFinite(value)) return String(value);
  const size = Math.abs(value);
  const whole = Math.floor(size + 1e-7);
  let rest = Math.max(size - whole, 0);
  let digits = "";
  for (let left = Math.min(Math.trunc(decimals), 20); left > 0; left--) {
    const digit = Math.floor(rest * 10 + (left === 1 ? 0.5 : 1e-8));
    rest = Math.max(rest * 10 - digit, 0);
    digits += Math.min(digit, 9);
  }
  return `${value < 0 ? "-" : ""}${whole}${digits && "."}${digits}`;
}

/** What `console.log` prints, except that Espruino breaks long objects into lines. */
export function formatLine(values: unknown[]): string {
  return values.map((value) => (typeof value === "string" ? value : inspect(value, 0))).join(" ");
}

function inspect(value: unknown, depth: number): string {
  if (typeof value === "number") return String(printedNumber(value));
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "function") return "function () { ... }";
  if (typeof value !== "object" || value === null) return String(value);
  if (depth > DEPTH_MAX) return " ... ";
  if (Array.isArray(value) || ArrayBuffer.isView(value)) {
    const items = Array.from(value as unknown[], (item) => inspect(item, depth + 1));
    return `[ ${items.join(", ")} ]`;
  }
  const entries = Object.entries(value).map(
    ([key, item]) => `${JSON.stringify(key)}: ${inspect(item, depth + 1)}`,
  );
  // Errors, dates and pins have no entries, and describe themselves.
  const description = entries.length === 0 && "toString" in value ? String(value) : "[object ";
  return description.startsWith("[object ") ? `{ ${entries.join(", ")} }` : description;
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
  if ("byteLength" in value) return Buffer.from(value as ArrayBuffer).toString("latin1");
  if ("data" in value && "count" in value) return toBytes(value.data).repeat(Number(value.count));
  throw new TypeError("Expecting a string, a number, an array or { data, count }");
}
