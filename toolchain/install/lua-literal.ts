/** Values as Lua source, in ASCII and on one line. */
import { toByteString } from "../byte-string.js";

/** Takes one character for each byte. */
export function quoteLua(bytes: string): string {
  const escaped = bytes.replace(/[^ -~]|["\\]/g, (character, at: number) =>
    /["\\]/.test(character)
      ? `\\${character}`
      : `\\${String(character.charCodeAt(0)).padStart(/\d/.test(bytes[at + 1] ?? "") ? 3 : 0, "0")}`,
  );
  return `"${escaped}"`;
}

/** Takes a JSON value. Its text becomes UTF-8. */
export function luaLiteral(value: unknown): string {
  if (value === undefined || value === null) return "nil";
  if (typeof value === "string") return quoteLua(toByteString(value));
  if (typeof value !== "object") return JSON.stringify(value).replace("null", "nil");
  if (Array.isArray(value)) return `{${value.map(luaLiteral)}}`;
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{${entries.map(([key, item]) => `[${luaLiteral(key)}]=${luaLiteral(item)}`)}}`;
}
