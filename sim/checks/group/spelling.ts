/** One text for one value, whoever wrote it. It shares nothing with the modules' canonical text. */
import { isUtf8 } from "node:buffer";

export interface Spelling {
  /** For what a probe tells: `[value]`, and a second item if JSON cannot hold all of the value. */
  ofBoard(listText: string): Spelled;
  ofGateway(json: string): string;
}

export interface Spelled {
  text: string;
  /** It has something that the modules may refuse. */
  isOdd: boolean;
}

/** A probe tells a fraction as this and the halves of its double, since Espruino prints too few digits. */
const DOUBLE_MARK = "\0";

/** To Lua, an empty list looks like an empty record, and a key with null like no key. */
export function spellingFor(hasLua: boolean): Spelling {
  const write = (value: unknown, readText: (text: string) => string): string => {
    if (typeof value === "string") return JSON.stringify(readText(value));
    if (typeof value !== "object" || value === null) return JSON.stringify(value);
    if (Array.isArray(value)) {
      if (value[0] === DOUBLE_MARK && value.length === 3) return JSON.stringify(doubleOf(value));
      return `[${value.map((item) => write(item, readText))}]`;
    }
    const fields = Object.entries(value)
      .filter(([, item]) => item !== null || !hasLua)
      .map(([key, item]) => `${write(key, readText)}:${write(item, readText)}`);
    return hasLua && fields.length === 0 ? "[]" : `{${fields.sort()}}`;
  };
  return {
    ofGateway: (json) => write(JSON.parse(json), (text) => text),
    ofBoard(listText) {
      const [value, oddity] = JSON.parse(listText) as unknown[];
      let isOdd = oddity !== undefined;
      const text = write(value, (held) => {
        if (!/[\x80-\xff]/.test(held)) return held;
        const bytes = Buffer.from(held, "latin1");
        isOdd ||= !isUtf8(bytes);
        return bytes.toString();
      });
      return { text, isOdd };
    },
  };
}

function doubleOf([, ...halves]: unknown[]): number {
  return new Float64Array(Uint32Array.from(halves as number[]).buffer)[0];
}

const countIn = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;

/** Numbers that the modules may write with more digits than these, and with an exponent. */
const LONG_NUMBER = /[-\d.]{14,}/g;
const FAR_NUMBER = /\de[+-]?\d|\d{16}(?<!\.\d+)|\b0\.00000/g;

/** The measure that docs/replicas.md gives for the limit on a state, or a little more. */
export function sizeOf(text: string): number {
  const spare = 2 * countIn(text, LONG_NUMBER) + 20 * countIn(text, FAR_NUMBER);
  return text.length + spare + 5 * countIn(text, /[^ -~]/g) + 16 * countIn(text, /[,:[{]/g);
}

/** The same for its work. */
export function workOf(text: string): number {
  const fractions = text.match(/-?\d+\.\d+/g) ?? [];
  const added =
    fractions.reduce((sum, each) => sum + (each.length < 15 ? 85 : 300), 0) +
    3020 * countIn(text, FAR_NUMBER) +
    200 * countIn(text, /[^ -~]|\\u/g);
  return added + sizeOf(text) * (added > 0 ? 3 : /.[:[{]/.test(text) ? 2 : 1);
}

export function clip(text: string): string {
  return text.length > 60 ? `${text.slice(0, 60)}...` : text;
}
