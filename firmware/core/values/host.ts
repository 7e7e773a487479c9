/** Values on Node and in browsers. The gateway and the simulator use them too. */
import { type Dialect, sizeOf, workOf, writeCanonical } from "./canonical.js";
import { writeFraction } from "./fractions.js";
import type { Outcome, Reducer, Values } from "./port.js";

/** Memory is no limit here. This admits any state of 16,000 characters, as the first release did. */
const STATE_BYTES_MAX = 160_000;
const CRC_POLYNOMIAL = 0xedb88320;
const LONE_SURROGATE = /\p{Surrogate}/u;

const escapeUnit = (unit: string): string =>
  `\\u${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`;

function escapeText(text: string): string {
  const escape = (unit: string): string =>
    '"\\\b\t\n\f\r'.includes(unit) ? JSON.stringify(unit).slice(1, -1) : escapeUnit(unit);
  return `"${text.replace(/[^ -~]|["\\]/g, escape)}"`;
}

/** UTF-8 sorts as code points do, and UTF-16 does not. */
function compareCodePoints(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

const dialect: Dialect = {
  quote: (text) => (LONE_SURROGATE.test(text) ? undefined : escapeText(text)),
  writeFraction,
  writeAtOnce: () => undefined,
  sortTexts: (texts) => texts.sort(compareCodePoints),
  // A record may come from another realm, with that realm's `Object`.
  isRecord(value) {
    const prototype = Object.getPrototypeOf(value);
    return prototype === null || Object.getPrototypeOf(prototype) === null;
  },
};

const toCanonical = (value: unknown): string => writeCanonical(dialect, value);

/** Browsers have no CRC-32 of their own. */
function digest(text: string): number {
  let crc = ~0;
  for (let at = 0; at < text.length; at++) {
    crc ^= text.charCodeAt(at);
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (CRC_POLYNOMIAL & -(crc & 1));
  }
  return ~crc >>> 0;
}

/** The engines give a shortage no class of its own. */
const SHORTAGE = /call stack size|too much recursion|allocation failed|out of memory/i;

function step(reducer: Reducer, stateText: string, commandText: string): Outcome | undefined {
  try {
    const before = JSON.parse(stateText) as never;
    const after = reducer(before, JSON.parse(commandText) as never);
    if (after instanceof Promise) {
      // The command is rejected whatever it comes to, and that must not end the process.
      after.catch(() => {});
      throw new TypeError("driftlock: the reducer returned a promise, and not the next state");
    }
    return { text: toCanonical(after === undefined ? before : after) };
  } catch (error) {
    const isEngines = /^(Range|Internal)Error$/.test((error as Error | undefined)?.name ?? "");
    return isEngines && SHORTAGE.test((error as Error).message) ? undefined : { error };
  }
}

export const values: Values = {
  toCanonical,
  fromCanonical: (text) => JSON.parse(text),
  digest,
  sizeOf,
  workOf,
  stateBytesMax: STATE_BYTES_MAX,
  step,
};

/** Boards of the first release escaped each byte of UTF-8, and Node each character. */
function joinBytes(text: string): string {
  if (/[^\0-\xff]/.test(text)) return text.replace(/\p{Surrogate}/gu, "\ufffd");
  try {
    const asByte = (byte: string): string => `%${escapeUnit(byte).slice(-2)}`;
    return decodeURIComponent(text.replace(/[%\x80-\xff]/g, asByte));
  } catch {
    // It is not UTF-8, so these were characters.
    return text;
  }
}

/** The canonical text of a command or a state in group format 1, which put it in a list. */
export function upgradeText(oldText: string): string {
  const joined = oldText.replace(/"(?:[^"\\]|\\.)*"/g, (quoted) =>
    escapeText(joinBytes(JSON.parse(quoted))),
  );
  const [value] = JSON.parse(joined);
  try {
    return toCanonical(value);
  } catch {
    // It is too deep, or has `__proto__`. It stays whole, and a command may still mend it.
    return joined.slice(1, -1);
  }
}
