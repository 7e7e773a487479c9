/** Espruino's regular expressions. What they lack, such as `?` and `{2}`, matches as plain text. */
import { types } from "node:util";
import { asText, type Members, toInteger, typeName } from "./convert.js";
import { furnish, type Natives, realmArray, standIn } from "./natives.js";
import { type Found, search } from "./pattern.js";

export type Match = string[] & { index: number; input: string };

export const isRegExp = types.isRegExp;

export function hasFlag({ flags }: RegExp, flag: string): boolean {
  return flags?.includes(flag) === true;
}

export function find(regExp: RegExp, text: string, from: number): Found | undefined {
  return from > text.length ? undefined : search(regExp.source, hasFlag(regExp, "i"), text, from);
}

export function toMatch(natives: Natives, { index, parts }: Found, input: string): Match {
  return Object.assign(realmArray(natives, parts), { index, input });
}

/** Only a global expression remembers where it stopped. */
function advance(regExp: RegExp, text: string): Found | undefined {
  const found = find(regExp, text, toInteger(regExp.lastIndex));
  regExp.lastIndex = found && hasFlag(regExp, "g") ? found.index + found.parts[0].length : 0;
  return found;
}

export function installRegExp(natives: Natives): Members {
  const { prototype } = natives.RegExp;
  const members = {
    exec(this: RegExp, value: unknown): Match | null | undefined {
      const text = asText(value);
      if (this.lastIndex > text.length) return undefined;
      const found = advance(this, text);
      return found ? toMatch(natives, found, text) : null;
    },
    test(this: RegExp, value: unknown): boolean {
      return advance(this, asText(value)) !== undefined;
    },
    get flags(): string | undefined {
      const has = (name: string): boolean => Reflect.get(RegExp.prototype, name, this);
      return (has("global") ? "g" : "") + (has("ignoreCase") ? "i" : "") || undefined;
    },
  };
  furnish(natives, prototype, members, "source");
  const make = (source: unknown, flags: unknown): RegExp => {
    if (typeof source !== "string" || (flags !== undefined && typeof flags !== "string")) {
      throw new TypeError(`Expecting String as first argument, got ${typeName(source)}`);
    }
    // V8 would refuse some patterns that Espruino takes.
    const fields = { source: { value: source }, flags: { value: flags } };
    return Object.defineProperties(new natives.RegExp(""), fields);
  };
  return { RegExp: standIn(natives, natives.RegExp, make) };
}
