/** Sound messages with a few faults, which get further into a parser than noise does. */
import fc from "fast-check";

const ODD_TEXTS = [
  ...["", "0", "-1", "1.5", "1e999", "9007199254740993", "null", "[]", "{}", '"', '""', ",", "["],
  ...['"__proto__"', '"constructor"', "\0", "\xff", "9".repeat(400), "[".repeat(3000)],
];
const piece = fc.oneof(
  fc.constantFrom(...ODD_TEXTS),
  fc.nat().map(String),
  fc.json({ maxDepth: 2 }),
);

/** Gives functions that replace one to three of a text's words or signs. */
export const garbler = fc
  .array(fc.tuple(fc.noBias(fc.nat()), piece), { minLength: 1, maxLength: 3 })
  .map((edits) => (text: string) => {
    const tokens: string[] = text.match(/"\w*"|[\w.]+|[^]/g) ?? [];
    for (const [at, replacement] of edits) tokens[at % tokens.length] = replacement;
    return tokens.join("");
  });

export const garblers = (numRuns: number) => fc.sample(garbler, { seed: 1, numRuns });
