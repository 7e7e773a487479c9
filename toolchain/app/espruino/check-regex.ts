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

/** The first feature of a regular expression that Espruino lacks. */
export function missingRegexFeature(pattern: string, flags: string): string | undefined {
  const flag = /[^gi]/.exec(flags);
  if (flag) return `the ${flag[0]} flag`;
  const skeleton = pattern.replace(PLAIN_ATOM, (_, special) => special ?? "x");
  return MISSING_FEATURES.find(([feature]) => feature.test(skeleton))?.[1];
}
