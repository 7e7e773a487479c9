/** `String`. A board's strings are bytes. */
import { notEmulated } from "./gap.js";
import { asText, integerOr, type Members, toInteger } from "./convert.js";
import { furnish, type Natives, realmArray, standIn } from "./natives.js";
import { type Found, lowerCase } from "./pattern.js";
import { find, hasFlag, isRegExp, toMatch } from "./regexp.js";

/** For Latin-1 from 0xC0 to 0xDF. A dash stands for a character that stays. */
const UNACCENTED = "A A A A A A AE C E E E E I I I I D N O O O O O - O U U U U Y P SS".split(" ");

function endOf(text: string, end: unknown): number {
  return end === undefined ? text.length : toInteger(end);
}

/** It also finds a beginning of the wanted text at the very end: "abc" has "cd" at 2. */
function indexOf(this: string, value: unknown, from?: unknown): number {
  const wanted = asText(value);
  const lastWhole = this.length - wanted.length;
  if (lastWhole < 0) return -1;
  const start = Math.min(integerOr(from, 0), lastWhole + 1);
  const found = this.indexOf(wanted, start);
  if (found >= 0 && found >= start) return found < this.length ? found : -1;
  for (let index = lastWhole + 1; index < this.length; index++) {
    if (wanted.startsWith(this.slice(index))) return index;
  }
  return -1;
}

/** Separators may overlap, and one that is much longer than the text leaves nothing. */
function splitAtText(text: string, separator: string): string[] {
  if (separator.length > text.length + 1) return [];
  const pieces: string[] = [];
  let copied = 0;
  for (let at = text.indexOf(separator); at >= 0; at = text.indexOf(separator, at + 1)) {
    pieces.push(text.slice(copied, at < copied ? undefined : at));
    copied = at + separator.length;
  }
  return [...pieces, text.slice(copied)];
}

function padding(text: string, length: unknown, filler: unknown): string {
  const count = toInteger(length) - text.length;
  const unit = filler === undefined ? " " : asText(filler);
  if (count > 0 && unit === "") throw notEmulated("padding with no text, which hangs a board");
  return "".padEnd(count, unit);
}

function findAll(regExp: RegExp, text: string, isGlobal: boolean): Found[] {
  const all: Found[] = [];
  regExp.lastIndex = 0;
  for (let found = find(regExp, text, 0); found; ) {
    all.push(found);
    found = isGlobal ? find(regExp, text, found.index + (found.parts[0].length || 1)) : undefined;
  }
  return all;
}

function replace(text: string, pattern: unknown, replacement: unknown, all: boolean): string {
  if (!isRegExp(pattern)) {
    const [old, fresh] = [asText(pattern), asText(replacement)];
    if (all && old === "") throw notEmulated("replacing all of no text");
    for (let at = indexOf.call(text, old); at >= 0; ) {
      text = text.slice(0, at) + fresh + text.slice(at + old.length);
      const from = at + fresh.length;
      at = all ? indexOf.call(text, old, from) : -1;
      if (at >= 0 && at < from) throw notEmulated("a replaceAll that finds its own replacement");
    }
    return text;
  }
  let result = "";
  let copied = 0;
  for (const { index, parts } of findAll(pattern, text, all || hasFlag(pattern, "g"))) {
    result += text.slice(copied, index);
    result +=
      typeof replacement === "function"
        ? asText(replacement(...parts, index, text))
        : withGroups(asText(replacement), parts);
    copied = index + parts[0].length;
  }
  return result + text.slice(copied);
}

/** Only `$1` to `$9` are special. A last `$` gains a zero byte. */
function withGroups(template: string, parts: string[]): string {
  return template.replace(/\$(.?)/gs, (_, next: string) => {
    const group = /[1-9]/.test(next) ? parts[Number(next)] : undefined;
    return group ?? `$${next || "\0"}`;
  });
}

function splitAt(text: string, regExp: RegExp): string[] {
  const pieces: string[] = [];
  let copied = 0;
  for (const { index, parts } of findAll(regExp, text, true)) {
    if (parts[0] === "") throw notEmulated("splitting at an empty match, which hangs a board");
    pieces.push(text.slice(copied, index));
    copied = index + parts[0].length;
  }
  return [...pieces, text.slice(copied)];
}

function removeAccents(this: string): string {
  return this.replace(/[\xc0-\xfe]/g, (letter) => {
    const plain = UNACCENTED[letter.charCodeAt(0) & 31];
    if (plain === "-") return letter;
    return letter >= "\xe0" ? plain.toLowerCase() : plain;
  }).replaceAll("\xff", "y");
}

export function installString(natives: Natives): Members {
  const members: Members & ThisType<string> = {
    charAt(index: unknown) {
      return this.charAt(toInteger(index));
    },
    charCodeAt(index: unknown) {
      return this.charCodeAt(toInteger(index));
    },
    concat(...values: unknown[]) {
      return this + values.map((value) => (value === undefined ? "" : asText(value))).join("");
    },
    endsWith(value: unknown, length: unknown) {
      const end = integerOr(length, this.length);
      return end >= 0 && end <= this.length && this.endsWith(asText(value), end);
    },
    includes(value: unknown, from: unknown) {
      return indexOf.call(this, value, from) >= 0;
    },
    indexOf,
    lastIndexOf(value: unknown, from: unknown) {
      return this.lastIndexOf(asText(value), integerOr(from, this.length));
    },
    match(pattern: unknown) {
      if (pattern === undefined) return undefined;
      if (!isRegExp(pattern)) {
        const text = asText(pattern);
        const index = indexOf.call(this, text);
        return index < 0 ? null : toMatch(natives, { index, parts: [text] }, text);
      }
      const isGlobal = hasFlag(pattern, "g");
      const all = findAll(pattern, this, isGlobal);
      if (isGlobal)
        return realmArray(
          natives,
          all.map(({ parts }) => parts[0]),
        );
      return all.length > 0 ? toMatch(natives, all[0], this) : null;
    },
    padEnd(length: unknown, filler: unknown) {
      return this + padding(this, length, filler);
    },
    padStart(length: unknown, filler: unknown) {
      return padding(this, length, filler) + this;
    },
    removeAccents,
    repeat(count: unknown) {
      if (toInteger(count) < 0) throw new Error("Invalid count value");
      return this.repeat(toInteger(count));
    },
    replace(pattern: unknown, replacement: unknown) {
      return replace(this, pattern, replacement, false);
    },
    replaceAll(pattern: unknown, replacement: unknown) {
      return replace(this, pattern, replacement, true);
    },
    slice(start: unknown, end: unknown) {
      return this.slice(toInteger(start), endOf(this, end));
    },
    split(separator: unknown) {
      if (separator === undefined) return realmArray(natives, [this]);
      if (isRegExp(separator)) return realmArray(natives, splitAt(this, separator));
      const text = asText(separator);
      if (text.length > 1) return realmArray(natives, splitAtText(this, text));
      return Reflect.apply(split, this, [text]);
    },
    startsWith(value: unknown, position: unknown) {
      const start = toInteger(position);
      return start >= 0 && start <= this.length && this.startsWith(asText(value), start);
    },
    substr(start: unknown, length: unknown) {
      return this.substr(toInteger(start), endOf(this, length));
    },
    substring(start: unknown, end: unknown) {
      return this.substring(toInteger(start), endOf(this, end));
    },
    toLowerCase() {
      return lowerCase(this);
    },
    toUpperCase() {
      return this.replace(/[a-z\xe0-\xf6\xf8-\xfe]+/g, (letters) => letters.toUpperCase());
    },
    trim() {
      return this.replace(/^[\t-\r ]+|[\t-\r ]+$/g, "");
    },
  };
  const { split } = natives.String.prototype;
  furnish(natives, natives.String.prototype, members, "valueOf");
  const fromCharCode = (...codes: unknown[]): string =>
    String.fromCharCode(...codes.map((code) => toInteger(code) & 255));
  const make = (...values: unknown[]): string => (values.length === 0 ? "" : asText(values[0]));
  return { String: standIn(natives, natives.String, make, { fromCharCode }) };
}
