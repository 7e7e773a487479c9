/** Espruino's regular expressions fail to match, with no error, when they use these. */
const MISSING_FEATURES: [RegExp, string][] = [
  [/\(\?/, "groups that start with (?"],
  [/\?/, "the ? quantifier"],
  [/\{\d+(,\d*)?\}/, "the {n} quantifier"],
  [/\)[*+]/, "a quantifier after a group"],
  [/\([^)]*\|/, "| inside a group"],
  [/\\[bB]/, "word boundaries"],
  [/\\[1-9k]/, "back references"],
  [/\\[upP]/, "Unicode escapes"],
];

/** A character class, or an escape that stands for plain characters. */
const PLAIN_ATOM = /(\\[bBkupP1-9])|\\.|\[(?:\\.|[^\]\\])*\]/g;

/** A character outside ASCII, which the build has spelt as its UTF-8 bytes. */
const WIDE_CHARACTER = /\\x[c-f][\da-f](?:\\x[89ab][\da-f])+/;
const WIDE_REPEATED = new RegExp(`${WIDE_CHARACTER.source}[*+]`);
const ESCAPE_OR_CLASS = /\\.|(\[(?:\\.|[^\]\\])*\])([*+]?)/g;

/** Whether it would match one byte of a character for the whole. A run of a class takes all of them. */
export function splitsCharacter(pattern: string): boolean {
  const hasLoneClass = [...pattern.matchAll(ESCAPE_OR_CLASS)].some(
    ([, members = "", repeat]) => !repeat && WIDE_CHARACTER.test(members),
  );
  return hasLoneClass || WIDE_REPEATED.test(pattern);
}

/** The first feature of a regular expression that Espruino lacks. */
export function missingRegexFeature(pattern: string, flags: string): string | undefined {
  const flag = /[^gi]/.exec(flags);
  if (flag) return `the ${flag[0]} flag`;
  const skeleton = pattern.replace(PLAIN_ATOM, (_, special) => special ?? "x");
  return MISSING_FEATURES.find(([feature]) => feature.test(skeleton))?.[1];
}
