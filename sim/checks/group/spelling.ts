/** How the JSON texts of two boards are compared. */

export type Spelling = (text: string) => string;

/** Boards of one kind write one value in one way. */
export const AS_WRITTEN: Spelling = (text) => text;

/** Lua keeps no order among keys, and no null. */
export const ACROSS_LANGUAGES: Spelling = common;

function common(text: string): string {
  return JSON.stringify(JSON.parse(text), (_key, value: unknown) => {
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) {
      return value.slice(0, value.findLastIndex((item) => item !== null) + 1);
    }
    const entries = Object.entries(value).filter(([, item]) => item !== null);
    return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}
