/** The part `driftlock-fractions`, which `driftlock-values` loads for a number that is not whole. */
import { readFraction, writeFraction } from "../core/values/fractions.js";

type Holder = Record<string, unknown>;

/** Espruino's parser rounds at every digit. So it is given each fraction's index, and a half. */
function parse(json: string): unknown {
  const exact: number[] = [];
  let isQuoted = false;
  const root: Holder = JSON.parse(
    `[${json.replace(/\\.|"|\d+[.e][\d-]+/g, (token) => {
      if (token === '"') isQuoted = !isQuoted;
      return isQuoted || token === '"' ? token : `${exact.push(readFraction(token)) - 1}.5`;
    })}]`,
  );
  for (const holders = [root]; holders.length; ) {
    const holder = holders.pop() as Holder;
    for (const key of Object.keys(holder)) {
      const item = holder[key];
      if (typeof item === "object" && item !== null) holders.push(item as Holder);
      else if (typeof item === "number" && Math.floor(item) !== item) {
        holder[key] = (item < 0 ? -1 : 1) * exact[Math.floor(Math.abs(item))];
      }
    }
  }
  return root[0];
}

exports.writeFraction = writeFraction;
exports.parse = parse;
