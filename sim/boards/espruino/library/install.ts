/** Turns the built-ins of a new realm into Espruino's. */
import { installArray } from "./arrays.js";
import { installBinary } from "./binary.js";
import type { Members } from "./convert.js";
import { installErrors } from "./errors.js";
import { GLOBAL_FUNCTIONS } from "./functions.js";
import { parseJson } from "./json-parse.js";
import { stringify } from "./json-print.js";
import { installMath, installNumber } from "./math.js";
import { furnish, type Natives } from "./natives.js";
import { installObject } from "./objects.js";
import { installRegExp } from "./regexp.js";
import { installString } from "./strings.js";

/** Gives the globals. `emitter` holds the methods for events, which every object has. */
export function installLibrary(natives: Natives, emitter: object): Members {
  const { Boolean, JSON } = natives;
  furnish(natives, JSON, { parse: (text: unknown) => parseJson(natives, text), stringify });
  return {
    Boolean,
    Infinity,
    JSON,
    NaN,
    undefined,
    ...GLOBAL_FUNCTIONS,
    ...installArray(natives),
    ...installBinary(natives),
    ...installErrors(natives),
    ...installMath(natives),
    ...installNumber(natives),
    ...installObject(natives, emitter),
    ...installRegExp(natives),
    ...installString(natives),
  };
}
