/** `JSON.parse`. It stops after the first value, and takes a last comma, `'` and hexadecimal. */
import { asText, type Members } from "./convert.js";
import { putKey } from "./keys.js";
import type { Natives } from "./natives.js";
import { NumberReader } from "./numbers.js";
import { Tokens, unquote } from "./tokens.js";

const WORDS = new Map([
  ["true", true],
  ["false", false],
  ["null", null],
]);

/** Storage's JSON may have `bareKeys`. */
export function parseJson(natives: Natives, source: unknown, bareKeys = false): unknown {
  const tokens = new Tokens(asText(source));

  const expect = (text: string): void => {
    if (!tokens.take(text)) throw new SyntaxError(`Got ${describe(tokens)} expected '${text}'`);
  };

  const array = (): unknown => {
    const items = new natives.Array<unknown>();
    while (!tokens.take("]")) {
      const item = value();
      if (item === undefined) return undefined;
      items[items.length] = item;
      if (tokens.text !== "]") expect(",");
    }
    return items;
  };

  const object = (): unknown => {
    const members = new natives.Object() as Members;
    while (tokens.is("STRING") || tokens.is("INT") || tokens.is("ID")) {
      const isQuoted = tokens.is("STRING");
      if (!isQuoted && !bareKeys) throw new SyntaxError(`Got ${describe(tokens)} expected STRING`);
      const key = isQuoted ? unquote(tokens.next()) : tokens.next();
      expect(":");
      const item = value();
      if (item === undefined) return undefined;
      // Of two members with one key, a board finds the first.
      if (!Object.hasOwn(members, key)) putKey(members, key, item);
      if (tokens.text !== "}") expect(",");
    }
    expect("}");
    return members;
  };

  const number = (): number | undefined => {
    if (tokens.is("INT")) return new NumberReader(tokens.next()).integer();
    return tokens.is("FLOAT") ? new NumberReader(tokens.next()).float() : undefined;
  };

  const value = (): unknown => {
    if (tokens.is("STRING")) return unquote(tokens.next());
    if (tokens.take("[")) return array();
    if (tokens.take("{")) return object();
    if (WORDS.has(tokens.text)) return WORDS.get(tokens.next());
    const isNegative = tokens.take("-");
    const size = number();
    if (isNegative) return size === undefined ? size : 0 - size;
    if (size !== undefined) return size;
    const name = tokens.text === "undefined" ? "undefined" : "ID";
    throw new SyntaxError(
      `Expecting valid value, got ${tokens.is("ID") ? name : describe(tokens)}`,
    );
  };

  return value();
}

function describe({ kind, text }: Tokens): string {
  if (kind === "ID") return `ID:${text}`;
  if (kind === "STRING") return `String:'${unquote(text)}'`;
  return kind === "MARK" ? `'${text}'` : kind;
}
