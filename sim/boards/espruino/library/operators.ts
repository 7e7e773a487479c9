/** What an app's operators do. operator-pass.ts turns each into a call of one of these. */
import { types } from "node:util";
import {
  asText,
  isArray,
  isIntegerText,
  isNumeric,
  isObject,
  type List,
  listOf,
  type Members,
  storeElement,
  toFloat,
  toInteger,
  toNumber,
} from "./convert.js";
import { adoptError } from "./errors.js";
import { defineKey, deleteKey, loopKeys, noteKey, setOrder } from "./keys.js";
import { type Natives, standInFor } from "./natives.js";

type Binary = (left: unknown, right: unknown) => unknown;
type OnNumbers = (left: number, right: number) => unknown;
type Comparison = <Value extends number | string>(left: Value, right: Value) => boolean;

function primitive(value: unknown): unknown {
  if (typeof value === "function") return standInFor(value);
  if (typeof value !== "object" || value === null) return value;
  return typeof value.valueOf === "function" ? value.valueOf() : value;
}

function isNumberLike(value: unknown): boolean {
  return isNumeric(value) || value === undefined || value === null;
}

/** Two undefined operands give undefined. */
function operator(onNumbers: OnNumbers, otherwise: Binary): Binary {
  return (left, right) => {
    if (typeof left === "number" && typeof right === "number") return onNumbers(left, right);
    if (left === undefined && right === undefined) return undefined;
    return otherwise(primitive(left), primitive(right));
  };
}

function arithmetic(onNumbers: OnNumbers, convert = toFloat): Binary {
  return operator(onNumbers, (left, right) => onNumbers(convert(left), convert(right)));
}

function compare(test: Comparison, left: unknown, right: unknown): boolean {
  const [number, text] = isNumeric(left) ? [left, right] : [right, left];
  if (isNumeric(number) && typeof text === "string") {
    const convert =
      toInteger(number) === Number(number) && isIntegerText(text) ? toInteger : toFloat;
    return test(convert(left), convert(right));
  }
  if (isNumberLike(left) && isNumberLike(right)) return test(toFloat(left), toFloat(right));
  return test(asText(left), asText(right));
}

function ordering(test: Comparison): Binary {
  return operator(test, (left, right) => compare(test, left, right));
}

function isLooselyEqual(a: unknown, b: unknown): boolean {
  const [left, right] = [primitive(a), primitive(b)];
  if (left === right) return true;
  if (isNumberLike(left) && isNumberLike(right) && !(isNumeric(left) && isNumeric(right))) {
    return !isNumeric(left) && !isNumeric(right);
  }
  const hasIdentity = (value: unknown): boolean =>
    isArray(value) || isObject(value) || typeof value === "function";
  if (typeof left === "function" || typeof right === "function") return false;
  if ((hasIdentity(left) || hasIdentity(right)) && isArray(left) === isArray(right)) return false;
  return compare((x, y) => x === y, left, right);
}

/** Dates are equal when their times are, and typed arrays when their elements are. */
function isStrictlyEqual(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" && typeof a !== "function" && typeof b !== "object") return a === b;
  const [left, right] = [primitive(a), primitive(b)];
  if (left === right) return true;
  const isBinary = (value: unknown): boolean => !isArray(value) && listOf(value) !== undefined;
  return isBinary(left) && isBinary(right) && asText(left) === asText(right);
}

export const BINARY = {
  "+": operator(
    (left, right) => left + right,
    (left, right) =>
      isNumberLike(left) && isNumberLike(right)
        ? toFloat(left) + toFloat(right)
        : asText(left) + asText(right),
  ),
  "-": arithmetic((left, right) => left - right),
  "*": arithmetic((left, right) => left * right),
  "/": arithmetic((left, right) => left / right),
  "%": arithmetic((left, right) => left % right),
  "&": arithmetic((left, right) => left & right, toInteger),
  "|": arithmetic((left, right) => left | right, toInteger),
  "^": arithmetic((left, right) => left ^ right, toInteger),
  "<<": arithmetic((left, right) => left << right, toInteger),
  ">>": arithmetic((left, right) => left >> right, toInteger),
  ">>>": arithmetic((left, right) => left >>> right, toInteger),
  "<": ordering((left, right) => left < right),
  "<=": ordering((left, right) => left <= right),
  ">": ordering((left, right) => left > right),
  ">=": ordering((left, right) => left >= right),
  "==": isLooselyEqual,
  "!=": (left, right) => !isLooselyEqual(left, right),
  "===": isStrictlyEqual,
  "!==": (left, right) => !isStrictlyEqual(left, right),
} satisfies Record<string, Binary>;

/** Each gives the number that V8's own operator then takes. */
export const UNARY = {
  "+": (value: unknown) => toNumber(primitive(value)),
  "-": (value: unknown) => toFloat(primitive(value)),
  "~": toInteger,
};

/** A member that is about to be changed. */
class Place {
  constructor(
    private readonly owner: Members,
    private readonly key: unknown,
  ) {}

  set(value: unknown): unknown {
    const { owner } = this;
    if (typeof this.key === "number" && Array.isArray(owner) && this.key === this.key >>> 0) {
      return (owner[this.key] = value);
    }
    const key = asText(this.key);
    if (owner === undefined || owner === null) {
      throw new Error(`Can't read property '${key}' of ${owner}`);
    }
    if (Object(owner) !== owner) return value;
    if ((ArrayBuffer.isView(owner) || types.isArrayBuffer(owner)) && /^\d+$/.test(key)) {
      storeElement(listOf(owner) as List, Number(key), value);
      return value;
    }
    if (key === "name" && typeof owner === "function") defineKey(owner, key, { value });
    noteKey(owner, key);
    const isLength = key === "length" && Array.isArray(owner);
    if (isLength || !Reflect.set(owner, key, value)) {
      if (isLength || Object.getOwnPropertyDescriptor(owner, key)?.writable === false) {
        throw new TypeError("Assignment to a constant");
      }
    }
    return value;
  }

  /** For `++` and `--`. */
  get count(): number {
    return toNumber(this.owner[asText(this.key)]);
  }

  set count(value: number) {
    this.set(value);
  }

  update(combine: Binary, value: unknown): unknown {
    return this.set(combine(this.owner[asText(this.key)], value));
  }

  remove(): boolean {
    return deleteKey(Object(this.owner), asText(this.key));
  }
}

export function operators(natives: Natives): object {
  return {
    ...BINARY,
    unary: UNARY,
    text: asText,
    number: toNumber,
    second: (_first: unknown, second: unknown) => second,
    key: (key: unknown) => (typeof key === "number" && key !== (key | 0) ? asText(key) : key),
    at: (owner: Members, key: unknown) => new Place(owner, key),
    keys: loopKeys,
    /** A function has no name unless a script gives it one. */
    named: (owner: unknown) =>
      typeof owner === "function" && !Object.keys(owner).includes("name") ? {} : owner,
    ordered: (owner: object, keys: string[]) => {
      setOrder(owner, keys);
      return owner;
    },
    /** V8 wraps a string or a number that is a function's `this`. */
    unboxed: (self: unknown) =>
      self instanceof natives.String || self instanceof natives.Number ? self.valueOf() : self,
    caught: (error: unknown) => adoptError(natives, error),
  };
}
