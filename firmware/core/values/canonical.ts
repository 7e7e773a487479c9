/** Canonical text in JavaScript. It does not recurse, since an ESP8266 has stack for few calls. */
import { SAFE_END } from "./decimal.js";
import {
  DEPTH_MAX,
  ESCAPE_WORK,
  INDEX_MAX,
  KEY_DIGITS_MAX,
  LONG_FRACTION_WORK,
  MARK_BYTES,
  POWER_OF_TEN_MAX,
  SHORT_FRACTION_LENGTH_MAX,
  SHORT_FRACTION_WORK,
  WORK_PER_POWER_OF_TEN,
} from "./port.js";

const INDEX_DIGITS_MAX = 10;
/** Espruino's `indexOf` walks a text from its start, and a whole text's `split` would fill memory. */
const COUNTED_CHARS = 128;

/** What differs between Espruino and a host. */
export interface Dialect {
  /** Gives nothing for text that is not Unicode. */
  quote(text: string): string | undefined;
  writeFraction(value: number): string;
  /** Sorts in place, by UTF-8 bytes. */
  sortTexts(texts: string[]): string[];
  isRecord(value: object): boolean;
  /** The whole text of a list or a record, where there is a faster way to it. */
  writeAtOnce(holder: object, names?: string[]): string | undefined;
}

/** A list or a record that is being written. A list has no `names`. */
interface Level {
  holder: Record<string, unknown>;
  names?: string[];
  at: number;
  separator: string;
}

function isIndex(key: string): boolean {
  // Espruino throws when asked for the number in a long text.
  const isNumber = key.length <= INDEX_DIGITS_MAX && /^\d+$/.test(key);
  return isNumber && (key === "0" || key[0] !== "0") && +key <= INDEX_MAX;
}

function orderedKeys(dialect: Dialect, record: object): string[] {
  const keys = dialect.sortTexts(Object.keys(record));
  if (!keys.length || keys[0] > ":") return keys;
  const indexes = keys.filter(isIndex).sort((a, b) => +a - +b);
  return indexes.concat(keys.filter((key) => !isIndex(key)));
}

function refuse(what: unknown, levels: Level[]): never {
  let path = "";
  for (const level of levels) path += level.names ? `.${level.names[level.at]}` : `[${level.at}]`;
  throw new TypeError(`driftlock: ${what}${path && ` at ${path}`} cannot be replicated`);
}

function writeLeaf(dialect: Dialect, value: unknown, levels: Level[]): string {
  const kind = typeof value;
  if (kind === "number") {
    const text = `${value}`;
    // As text, NaN, the infinities and Espruino's pins all start with a letter.
    if (text > ":" || !isFinite(value as number)) refuse(text, levels);
    const isSafe = Math.floor(value as number) === value && Math.abs(value) < SAFE_END;
    return isSafe ? text : dialect.writeFraction(value as number);
  }
  if (kind === "string") return dialect.quote(value as string) || refuse("broken Unicode", levels);
  if (kind === "boolean" || value === null) return `${value}`;
  return refuse(value === undefined ? "undefined" : `a ${kind}`, levels);
}

function open(dialect: Dialect, holder: Level["holder"], levels: Level[]): string {
  if (levels.length === DEPTH_MAX) {
    const isCycle = levels.some((level) => level.holder === holder);
    refuse(isCycle ? "a cycle" : `nesting over ${DEPTH_MAX} deep`, levels);
  }
  const isList = Array.isArray(holder);
  if (isList) {
    if (Object.keys(holder).length > holder.length) refuse("a list with named keys", levels);
  } else if (!dialect.isRecord(holder)) {
    const isBytes = holder.byteLength !== undefined;
    refuse(holder.getTime ? "a date" : isBytes ? "a typed array" : "an instance", levels);
  }
  const names = isList ? undefined : orderedKeys(dialect, holder);
  const whole = dialect.writeAtOnce(holder, names);
  if (whole) return whole;
  levels.push({ holder, names, at: -1, separator: "" });
  return isList ? "[" : "{";
}

export function writeCanonical(dialect: Dialect, root: unknown): string {
  const levels: Level[] = [];
  let level: Level | undefined;
  let value: unknown = root === undefined ? null : root;
  let text = "";
  do {
    const names = level?.names;
    // A member that is undefined reads back the same if it is left out.
    if (!names || value !== undefined) {
      if (level) {
        text += level.separator;
        level.separator = ",";
        if (names) {
          const name = names[level.at];
          const isLongNumber = name.length > KEY_DIGITS_MAX && /^[1-9]\d*$/.test(name);
          if (isLongNumber || name === "__proto__") refuse("the key", levels);
          text += `${writeLeaf(dialect, name, levels)}:`;
        }
      }
      if (typeof value === "object" && value !== null) {
        text += open(dialect, value as Level["holder"], levels);
        level = levels[levels.length - 1];
      } else {
        text += writeLeaf(dialect, value, levels);
      }
    }
    while (level && ++level.at === (level.names || level.holder).length) {
      text += level.names ? "}" : "]";
      levels.pop();
      level = levels[levels.length - 1];
    }
    if (level) value = level.holder[level.names ? level.names[level.at] : level.at];
  } while (level);
  return text;
}

export function sizeOf(text: string): number {
  let size = text.length;
  for (let at = 0; at < text.length; at += COUNTED_CHARS) {
    const piece = text.substr(at, COUNTED_CHARS);
    for (const mark of ",:[{") {
      if (piece.indexOf(mark) >= 0) size += MARK_BYTES * (piece.split(mark).length - 1);
    }
  }
  return size;
}

export function workOf(text: string): number {
  let work = 0;
  /* eslint-disable no-useless-escape -- Espruino takes a bare `[` in a set for the start of another. */
  text.replace(/\\u|[:,\[]-*\d+[.e]-*\d+/g, (token) => {
    const power = Math.min(Math.abs(+token.split("e")[1] || 0), POWER_OF_TEN_MAX);
    const isLong = token.length > SHORT_FRACTION_LENGTH_MAX;
    work += WORK_PER_POWER_OF_TEN * power;
    work += token === "\\u" ? ESCAPE_WORK : isLong ? LONG_FRACTION_WORK : SHORT_FRACTION_WORK;
    return "";
  });
  return work + sizeOf(text) * (work ? 3 : /.[:\[{]/.test(text) ? 2 : 1);
}
