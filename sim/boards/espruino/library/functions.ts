/** The global functions that need no board. */
import { notEmulated } from "./gap.js";
import {
  asText,
  integerOr,
  isArray,
  isObject,
  listOf,
  toFloat,
  toInteger,
  typeName,
} from "./convert.js";
import { NumberReader } from "./numbers.js";

const NUMBER_TEXT_LENGTH_MAX = 69;

/** The number at the start of a text. */
function readStart(text: string, read: (reader: NumberReader) => number): number {
  const reader = new NumberReader(text.slice(0, NUMBER_TEXT_LENGTH_MAX));
  const number = read(reader);
  if (reader.isAtEnd && text.length >= NUMBER_TEXT_LENGTH_MAX) {
    throw new Error("String too big to convert to number");
  }
  return number;
}

export const GLOBAL_FUNCTIONS = {
  parseInt(value: unknown, base: unknown): number {
    if (typeof value === "number" && !Number.isFinite(value)) return NaN;
    const [text, radix] = [asText(value), integerOr(base, 0)];
    const isHex = (radix === 0 || radix === 16) && /^0x/i.test(text);
    return readStart(isHex ? text.slice(2) : text, (reader) =>
      reader.integer(isHex ? 16 : radix || 10),
    );
  },

  parseFloat(value: unknown): number {
    const text = asText(value);
    return /^-?Infinity$/.test(text) ? Number(text) : readStart(text, (reader) => reader.float());
  },

  isFinite: (value: unknown): boolean => Number.isFinite(toFloat(value)),

  isNaN(value: unknown): boolean {
    if (typeof value === "string" && /^[\t-\r ]*$/.test(value)) return false;
    if (typeof value === "function" || (listOf(value) && !isArray(value))) return false;
    return Number.isNaN(toFloat(value));
  },

  encodeURIComponent: (value: unknown): string =>
    asText(value).replace(
      /[^-\w.!~*'()]/g,
      (byte) => `%${Buffer.from(byte, "latin1").toString("hex").toUpperCase()}`,
    ),

  decodeURIComponent(value: unknown): string {
    const text = asText(value);
    if (/[^\0-\x7f]/.test(text)) throw new Error("ASCII only");
    if (/%(?![\da-f]{2})/i.test(text)) throw notEmulated("a % without two hexadecimal digits");
    return text.replace(/%(..)/g, (_, hex) => Buffer.from(hex, "hex").toString("latin1"));
  },

  btoa(data: unknown): string {
    if (typeof data === "string") return Buffer.from(data, "latin1").toString("base64");
    if (isObject(data)) throw notEmulated("btoa of an object");
    const list = listOf(data);
    if (!list) throw new Error(`Expecting String or Array, got ${typeName(data)}`);
    return Buffer.from(Array.from(list, toInteger)).toString("base64");
  },

  atob(data: unknown): string {
    if (typeof data !== "string") throw new Error(`Expecting String, got ${typeName(data)}`);
    const text = data.replace(/[\t-\r ]/g, "");
    if (!/^[A-Za-z\d+/]*={0,2}$/.test(text)) throw notEmulated("atob of what is not base 64");
    return Buffer.from(text, "base64").toString("latin1");
  },
};
