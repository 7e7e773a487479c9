/** The part `driftlock-fractions`, which `driftlock-values` loads for a number that is not whole. */
import { readFraction, writeFraction } from "../core/values/fractions.js";

type Holder = Record<string, unknown>;

/** This many digits and their power of ten are exact, and no two such texts give one double. */
const SHORT_DIGITS = 15;

function readShort(text: string): number | undefined {
  const parts = text.split(".");
  if (parts.length !== 2 || text.length > SHORT_DIGITS || text.indexOf("e") > 0) return undefined;
  return parseInt(parts.join(""), 10) / parseInt("1".padEnd(parts[1].length + 1, "0"), 10);
}

/** Espruino's parser rounds at every digit. So it is given each fraction's index, and a half. */
function parse(json: string): unknown {
  const exact: number[] = [];
  let isQuoted = false;
  const root: Holder = JSON.parse(
    `[${json.replace(/\\.|"|\d+[.e][\d-]+/g, (token) => {
      if (token === '"') isQuoted = !isQuoted;
      return isQuoted || token === '"'
        ? token
        : `${exact.push(readShort(token) || readFraction(token)) - 1}.5`;
    })}]`,
  );
  for (const holders = [root]; holders.length; ) {
    const holder = holders.pop() as Holder;
    // A list's keys would take as many variables as the list.
    const names = Array.isArray(holder) ? undefined : Object.keys(holder);
    for (let at = ((names || holder).length as number) - 1; at >= 0; at--) {
      const key = names ? names[at] : at;
      const item = holder[key];
      if (typeof item === "object" && item !== null) holders.push(item as Holder);
      else if (typeof item === "number" && Math.floor(item) !== item) {
        holder[key] = (item < 0 ? -1 : 1) * exact[Math.floor(Math.abs(item))];
      }
    }
  }
  return root[0];
}

exports.writeFraction = (value: number): string => {
  // Espruino's own text is right for most, and far quicker.
  const text = `${value}`;
  return text.slice(-1) !== "0" && readShort(text) === value ? text : writeFraction(value);
};
exports.parse = parse;
