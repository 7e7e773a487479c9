/** `JSON.stringify` and `console.log`, which on Espruino are one printer in two styles. */
import { types } from "node:util";
import {
  asText,
  isArray,
  isNumeric,
  type List,
  listOf,
  type Members,
  plainToString,
  toInteger,
} from "./convert.js";
import { keysOf } from "./keys.js";

const MEMBERS_PER_LINE = 4;
const INDENT_LENGTH_MAX = 10;
// eslint-disable-next-line no-control-regex
const NEEDS_ESCAPE = /[\x00-\x1f"\\\x7f-\uffff]/g;
const ESCAPES: Record<string, string | undefined> = {
  "\b": "b",
  "\f": "f",
  "\n": "n",
  "\r": "r",
  "\t": "t",
  '"': '"',
  "\\": "\\",
};

/** It ignores a replacer. */
export function stringify(value: unknown, _replacer?: unknown, space?: unknown): string {
  const indent = isNumeric(space)
    ? "".padEnd(Math.min(toInteger(space), INDENT_LENGTH_MAX))
    : asText(space ?? "").slice(0, INDENT_LENGTH_MAX - 1);
  return new Printer(true, indent).print(value);
}

/** An instance is named after its constructor, if that is one of `globals`. */
export function inspect(value: unknown, globals?: Members): string {
  return new Printer(false, "  ", globals).print(value);
}

/** Whether an item starts a line, and the next one too. */
interface Item {
  text: string;
  isOnOwnLine: boolean;
}

class Printer {
  /** The objects that are being printed, outermost first. */
  private readonly open: unknown[] = [];

  constructor(
    private readonly isJson: boolean,
    private readonly indent: string,
    private readonly globals?: Members,
  ) {}

  print(value: unknown, key?: string, mayConvert = true): string {
    const { isJson, open } = this;
    if (typeof value === "string") return this.quote(value);
    if (typeof value === "function") return isJson ? "undefined" : "function () { ... }";
    if (typeof value !== "object" || value === null) {
      const isNull = value === undefined || (typeof value === "number" && !Number.isFinite(value));
      return isJson && isNull ? "null" : asText(value);
    }
    if (open.includes(value)) return " ... ";
    const list = listOf(value);
    const { toJSON } = value as Members;
    if (isJson && mayConvert && !list && typeof toJSON === "function") {
      return this.print(toJSON.call(value, key), undefined, false);
    }
    open.push(value);
    let text;
    if (isArray(value)) text = this.array(value, mayConvert);
    else text = list ? this.binary(value, list) : this.object(value as Members, mayConvert);
    open.pop();
    return text;
  }

  private array(array: unknown[], mayConvert: boolean): string {
    const items: Item[] = [];
    for (let index = 0; index < array.length; index++) {
      items.push(this.item("", array[index], String(index), mayConvert));
    }
    if (!this.indent) return this.enclose("[", items, "]");
    const named = keysOf(array).filter((key) => !/^\d+$/.test(key));
    return this.enclose(
      "[",
      items,
      "]",
      this.members(array as unknown as Members, named, mayConvert),
    );
  }

  private binary(value: object, list: List): string {
    const numbers = Array.from(list, (each) => this.print(each));
    if (this.isJson && this.indent) {
      const line = this.newLine(this.open.length);
      return `[${line}${numbers.map((each) => line + each).join(", ")}${this.newLine(this.open.length - 1)}]`;
    }
    if (this.isJson) return `[${numbers.join()}]`;
    const { name } = value.constructor;
    if (numbers.every((each) => each === "0")) return `new ${name}(${list.length})`;
    const elements = `([${numbers.join(", ")}])`;
    return types.isArrayBuffer(value)
      ? `new Uint8Array${elements}.buffer`
      : `new ${name}${elements}`;
  }

  private object(object: Members, mayConvert: boolean): string {
    let label = "";
    if (!this.isJson) {
      const type = Object.getPrototypeOf(object)?.constructor;
      if (type && type.name !== "Object") {
        if (this.globals?.[type.name] === type) label = `${type.name}: `;
        const { toString } = object;
        if (toString !== plainToString && toString !== Object.prototype.toString) {
          return label + asText(object);
        }
      }
    }
    return label + this.enclose("{", [], "}", this.members(object, keysOf(object), mayConvert));
  }

  /** Getters are left out. */
  private members(owner: Members, keys: string[], mayConvert: boolean): Item[] {
    const items: Item[] = [];
    for (const key of keys) {
      const member = Object.getOwnPropertyDescriptor(owner, key);
      if (key === "constructor" || !member || !("value" in member)) continue;
      const { value } = member;
      if (this.isJson && (value === undefined || typeof value === "function")) continue;
      items.push(this.item(this.quote(key) + (this.indent ? ": " : ":"), value, key, mayConvert));
    }
    return items;
  }

  private item(label: string, value: unknown, key: string, mayConvert: boolean): Item {
    const isOnOwnLine = this.isJson || !(isNumeric(value) || value === undefined || value === null);
    return { text: label + this.print(value, key, mayConvert), isOnOwnLine };
  }

  private enclose(start: string, elements: Item[], end: string, members: Item[] = []): string {
    const items = members.length > 0 ? elements.concat(members) : elements;
    if (!this.indent) {
      return (
        items.reduce((all, { text }, index) => all + (index > 0 ? "," : "") + text, start) + end
      );
    }
    const depth = this.open.length;
    let onLine = 0;
    const texts = items.map(({ text, isOnOwnLine }, index) => {
      if (index >= elements.length) onLine++;
      const follows = index !== elements.length && items[index - 1]?.isOnOwnLine;
      if (!isOnOwnLine && !follows && onLine <= MEMBERS_PER_LINE) return text;
      onLine = 0;
      return this.newLine(depth) + text;
    });
    const last = (elements.length > 0 ? elements : members).at(-1);
    return `${start} ${texts.join(", ")}${last?.isOnOwnLine ? this.newLine(depth - 1) : ""} ${end}`;
  }

  private newLine(depth: number): string {
    return `\n${this.indent.repeat(depth)}`;
  }

  private quote(text: string): string {
    if (text.search(NEEDS_ESCAPE) < 0) return `"${text}"`;
    const escaped = text.replace(NEEDS_ESCAPE, (character, index: number) => {
      const code = character.charCodeAt(0);
      const hex = code.toString(16).toUpperCase();
      if (ESCAPES[character]) return `\\${ESCAPES[character]}`;
      if (this.isJson || code > 255) return `\\u${hex.padStart(4, "0")}`;
      if (character === "\v") return "\\v";
      const isOctal = code < 8 && !/[0-7]/.test(text.charAt(index + 1));
      return isOctal ? `\\${code}` : `\\x${hex.padStart(2, "0")}`;
    });
    return `"${escaped}"`;
  }
}
