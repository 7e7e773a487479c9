/** How the JSON texts of two boards are compared. */
import { parseJson } from "../../boards/espruino/library/json-parse.js";
import { stringify } from "../../boards/espruino/library/json-print.js";

export interface Spelling {
  state(text: string): string;
  command(text: string): string;
}

/** Boards of one kind write one value in one way. */
export const AS_WRITTEN: Spelling = { state: (text) => text, command: (text) => text };

/**
 * Lua keeps no order among keys, and no null. Espruino is given a command's every decimal, but shows
 * only 11. It does store no more of a state, so there the difference is real.
 */
export const ACROSS_LANGUAGES: Spelling = {
  state: common,
  command: (text) => common(settled(text)),
};

/** Espruino may lose a last digit each time that it reads and prints a fraction. */
function settled(text: string, turnsLeft = 50): string {
  const printed = stringify(parseJson(globalThis, text));
  return printed === text || turnsLeft === 0 ? printed : settled(printed, turnsLeft - 1);
}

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
