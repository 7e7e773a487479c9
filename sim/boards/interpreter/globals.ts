/** Which of a board's globals are the interpreter's own, and which call the emulated peripherals. */
import { isEspruinoGlobal } from "../../../toolchain/boards/espruino-library.js";
import type { Boot } from "../espruino/boot.js";
import type { Values } from "./values.js";

const words = (list: string): string[] => list.split(/\s+/);

/** What on-board/globals.js defines, and the parts of the language that a realm leaves to a boot. */
const OWN_GLOBALS = words(`ArrayBufferView Date E Infinity Math Modules NaN Promise Uint24Array
  arguments changeInterval clearInterval clearTimeout clearWatch console eval getTime global
  globalThis print process require setInterval setTimeout setWatch undefined`);
/** They only compute. */
const OWN_OF_E = words(`CRC32 clip defrag setDST setFlags setTimeZone sum toArrayBuffer
  toFlatString toString toUint8Array variance`);
/** They would reach the host's files, the real console or the real clock. */
const REFUSED_OF_E = words(`connectSDCard dumpStr flashFatFS memoryArea nativeCall openFile pipe
  setBootCode setConsole setPassword lockConsole unmountSD`);

/** The interpreter cannot list them. It has most of the standard ones, and two of its own. */
const DATE_METHODS = [
  ...Object.getOwnPropertyNames(Date.prototype).filter((name) => name !== "constructor"),
  ...words("getIsDST toLocalISOString"),
];

function isOwn({ realm }: Boot, name: string): boolean {
  return OWN_GLOBALS.includes(name) || Object.hasOwn(realm.builtIns, name);
}

export function isAbsent(boot: Boot, name: string): boolean {
  return isEspruinoGlobal(name) && !isOwn(boot, name) && !Object.hasOwn(boot.globals, name);
}

/** What on-board/globals.js is given to define. The globals must be the first object numbered. */
export function forwardedGlobals(boot: Boot, values: Values): object {
  const { globals } = boot;
  const { E, Math, process = {} } = globals as Record<string, object>;
  const without = (owner: object, isLeftOut: (name: string) => boolean): object =>
    values.membersOf(
      owner,
      Object.keys(owner).filter((name) => !isLeftOut(name)),
    );
  return {
    globals: without(globals, (name) => isOwn(boot, name)),
    E: without(E, (name) => OWN_OF_E.includes(name)),
    dateMethods: DATE_METHODS,
    refusedOfE: REFUSED_OF_E.filter((name) => !Object.hasOwn(E, name)),
    Math: values.membersOf(Math, ["random", "randInt"]),
    process: without(process, (name) => name === "memory"),
  };
}
