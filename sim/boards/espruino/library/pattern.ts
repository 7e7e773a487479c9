/** Matches a regular expression as Espruino does: left to right, with no nesting. */

export interface Found {
  index: number;
  /** The match, then its groups. */
  parts: string[];
}

interface Step {
  kind: "^" | "$" | "(" | ")" | "|" | "one" | "*" | "+";
  /** By character code. */
  accepts: boolean[];
}

const TOKEN = /[$()^|]|(\[(?:\\.|[^\\\]])*\]?|\\x..|\\?.)([*+]?)/gs;
const ESCAPES: Record<string, string | undefined> = {
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
  0: "\0",
};
const CLASSES: Record<string, RegExp | undefined> = {
  d: /\d/,
  D: /\D/,
  s: /[\t-\r ]/,
  S: /[^\t-\r ]/,
  w: /\w/,
  W: /\W/,
};
const SET_ITEM = /(\\[dDsSwW]|\.)|(\\x..|\\?.)(?:-(\\x..|\\?.))?/gs;
const PLAIN_ENDING = /^((?:[^$()*+.[\\\]^|]|\\[.\\]){0,30})\$$/;
const BYTES = Array.from({ length: 256 }, (_, code) => String.fromCharCode(code));
const PATTERNS_CACHED_MAX = 256;

const cache = new Map<string, { steps: Step[]; ending: string | undefined }>();

export function search(
  source: string,
  ignoresCase: boolean,
  text: string,
  from: number,
): Found | undefined {
  const key = (ignoresCase ? "i" : "-") + source;
  let pattern = cache.get(key);
  if (!pattern) {
    if (cache.size >= PATTERNS_CACHED_MAX) cache.clear();
    const ending = PLAIN_ENDING.exec(source)?.[1].replace(/\\(.)/g, "$1");
    cache.set(key, (pattern = { steps: parse(source, ignoresCase), ending }));
  }
  const { steps, ending } = pattern;
  if (ending !== undefined && text.endsWith(ending) && text.length - ending.length >= from) {
    return { index: text.length - ending.length, parts: [ending] };
  }
  // The text's end is tried only when the search starts there.
  for (let index = from; index === from || index < text.length; index++) {
    const parts = follow(steps, 0, text, index, index, []);
    if (parts) return { index, parts };
  }
  return undefined;
}

function parse(source: string, ignoresCase: boolean): Step[] {
  const fold = (character: string): string => (ignoresCase ? lowerCase(character) : character);
  return [...source.matchAll(TOKEN)].map(([token, atom, repeat]) => ({
    kind: (atom ? repeat || "one" : token) as Step["kind"],
    accepts: atom ? BYTES.map(atomTest(atom, fold)) : [],
  }));
}

/** Letters of Latin-1 change too, so UTF-8 text is garbled. */
export function lowerCase(text: string): string {
  return text.replace(/[A-Z\xc0-\xd6\xd8-\xde]+/g, (letters) => letters.toLowerCase());
}

function atomTest(atom: string, fold: (text: string) => string): (character: string) => boolean {
  if (atom === ".") return () => true;
  if (atom[0] !== "[") return itemTest(atom, undefined, fold);
  const [, negation, items] = /^\[(\^?)(.*)\]$/s.exec(atom) ?? [];
  if (items === undefined) throw new Error("Unfinished character set in RegEx");
  const tests = [...items.matchAll(SET_ITEM)].map(([, single, low, high]) =>
    itemTest(single ?? low, high, fold),
  );
  return (character) => tests.some((test) => test(character)) !== Boolean(negation);
}

function itemTest(
  item: string,
  upTo: string | undefined,
  fold: (text: string) => string,
): (character: string) => boolean {
  const kind = item[0] === "\\" ? CLASSES[item[1]] : undefined;
  if (kind) return (character) => kind.test(character);
  const low = fold(unescaped(item));
  if (upTo === undefined) return (character) => fold(character) === low;
  const high = fold(unescaped(upTo));
  return (character) => low < high && fold(character) >= low && fold(character) <= high;
}

function unescaped(item: string): string {
  if (item.length === 1) return item;
  if (/^\\[1-9]/.test(item)) throw new Error("Backreferences not supported");
  if (item.length === 4) return String.fromCharCode(Number.parseInt(item.slice(2), 16));
  return ESCAPES[item[1]] ?? item[1];
}

/** `groups` holds the start and end of each group so far. A `)` closes the last one opened. */
function follow(
  steps: Step[],
  first: number,
  text: string,
  start: number,
  at: number,
  groups: number[][],
): string[] | undefined {
  for (let index = first; index < steps.length && steps[index].kind !== "|"; index++) {
    const { kind, accepts } = steps[index];
    const isAccepted = accepts[text.charCodeAt(at) || 0];
    if (kind === "^") {
      if (at > 0) return undefined;
    } else if (kind === "(") {
      groups = [...groups, [at, at]];
    } else if (kind === ")") {
      groups = groups.map((group, each) => (each === groups.length - 1 ? [group[0], at] : group));
    } else if (kind === "*" || (kind === "+" && isAccepted)) {
      // Once its first character is there, `+` may take none.
      let end = at;
      while (end < text.length && accepts[text.charCodeAt(end)]) end++;
      let parts;
      for (; !parts && end >= at; end--) parts = follow(steps, index + 1, text, start, end, groups);
      return parts;
    } else if (kind === "one" && isAccepted && at < text.length) {
      at++;
    } else if (kind !== "$" || at < text.length) {
      while (index < steps.length && steps[index].kind !== "|") index++;
      if (index === steps.length) return undefined;
      at = start;
    }
  }
  return [[start, at], ...groups].map(([from, to]) => text.slice(from, to));
}
