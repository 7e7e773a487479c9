/** Espruino's conversions. Unlike JavaScript's, none of them calls an object's `valueOf`. */
import { types } from "node:util";
import { notEmulated } from "./gap.js";
import { NumberReader, printNumber } from "./numbers.js";

export type Callback = (...values: unknown[]) => unknown;
export type List = Record<number, unknown> & { length: number };
export type Members = Record<string, unknown>;

const NUMBER_TEXT_LENGTH_MAX = 63;
const INTEGER_TEXT = /^[\t-\r ]*[-+]?(0x[\da-f]+|0b[01]+|0o[0-7]+|0[0-7]+|0[89]\d*|[1-9]\d*)$/i;
const INFINITIES = ["Infinity", "-Infinity"];

/** On Espruino `arguments` is an array. */
export function isArray(value: unknown): value is unknown[] {
  return Array.isArray(value) || (typeof value === "object" && types.isArgumentsObject(value));
}

/** The elements of an array, a typed array or an ArrayBuffer. */
export function listOf(value: unknown): List | undefined {
  if (typeof value !== "object") return undefined;
  if (ArrayBuffer.isView(value) || isArray(value)) return value as unknown as List;
  return types.isArrayBuffer(value) ? new Uint8Array(value) : undefined;
}

/** Arrays and functions are not objects to Espruino. */
export function isObject(value: unknown): value is Members {
  return typeof value === "object" && value !== null && !listOf(value);
}

export function isNumeric(value: unknown): value is number | boolean {
  return typeof value === "number" || typeof value === "boolean";
}

export function isIntegerText(text: string): boolean {
  return INTEGER_TEXT.test(text);
}

/** The name that error messages give to a value's type. */
export function typeName(value: unknown): string {
  if (value === undefined || value === null) return String(value);
  if (isNumeric(value)) return "Number";
  if (isArray(value)) return "Array";
  if (listOf(value)) return (value as object).constructor.name;
  return (typeof value).replace(/^./, (first) => first.toUpperCase());
}

/** 32 bits. What is no number counts as 0. */
export function toInteger(value: unknown): number {
  if (typeof value === "number") return value | 0;
  if (typeof value === "string") {
    const isNumber = isIntegerText(value.replace(".", ""));
    return isNumber ? readerOf(value).integer(undefined, 32) | 0 : 0;
  }
  const list = listOf(value);
  return list?.length === 1 ? toInteger(list[0]) : Number(value === true);
}

/** For an optional argument, which Espruino ignores unless it is a number. */
export function integerOr(value: unknown, fallback: number): number {
  return isNumeric(value) ? toInteger(value) : fallback;
}

export function toFloat(value: unknown): number {
  if (typeof value === "number") return value;
  if (typeof value === "string") {
    if (value === "" || INFINITIES.includes(value)) return Number(value);
    const reader = readerOf(value);
    const number = reader.float();
    return reader.isAtEnd ? number : NaN;
  }
  if (typeof value === "boolean" || value === null) return Number(value);
  const list = listOf(value);
  if (!list || list.length > 1) return NaN;
  return list.length === 0 ? 0 : toFloat(list[0]);
}

/** As `toFloat`, but the digits of an integer are read exactly. */
export function toNumber(value: unknown): number {
  if (typeof value !== "string") return toFloat(value);
  const plain = plainInteger(value);
  if (plain <= Number.MAX_SAFE_INTEGER) return plain;
  const reader = readerOf(value);
  const integer = reader.integer();
  return reader.isAtEnd && value !== "" ? integer : toFloat(value);
}

/** Every field of every message is one of these, so they have a short way. NaN for the rest. */
function plainInteger(text: string): number {
  let value = 0;
  for (let at = 0; at < text.length; at++) {
    const digit = text.charCodeAt(at) - 48;
    if (digit < 0 || digit > 9 || (at > 0 && value === 0)) return NaN;
    value = value * 10 + digit;
  }
  return value;
}

function readerOf(text: string): NumberReader {
  if (text.length > NUMBER_TEXT_LENGTH_MAX) throw new Error("String too big to convert to number");
  return new NumberReader(text);
}

export function asText(value: unknown): string {
  if (typeof value === "string") return value;
  if (typeof value === "number") return printNumber(value);
  if (typeof value === "function") throw notEmulated("a function's source as text");
  if (typeof value !== "object" || value === null) return String(value);
  const list = listOf(value);
  if (list) return join(list, ",");
  const { toString } = value;
  return toString && toString !== plainToString ? asText(toString.call(value)) : "[object Object]";
}

/** Every value's `toString`, but for those of dates, errors and scripts. */
export function plainToString(this: unknown, radix?: unknown): string {
  if (isNumeric(this) && typeof radix === "number" && Number.isInteger(radix)) {
    if (radix >= 2 && radix <= 36) return printNumber(Number(this), radix);
  }
  return asText(this);
}

export function join(list: List, separator: string): string {
  return Array.from(list, (item) => asText(item ?? "")).join(separator);
}

/** A typed array of integers cuts a fraction off, even one that clamps. */
export function storeElement(list: List, index: number, value: unknown): void {
  if (!ArrayBuffer.isView(list)) list[index] = value;
  else list[index] = holdsFloats(list) ? toFloat(value) : toInteger(value);
}

export function holdsFloats(list: List): boolean {
  return list.constructor.name.startsWith("Float");
}
