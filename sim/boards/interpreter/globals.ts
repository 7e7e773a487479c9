/** Which of a board's globals are the interpreter's own, and which call the emulated peripherals. */
import { isEspruinoGlobal } from "../../../toolchain/boards/espruino-library.js";
import type { Boot } from "../espruino/boot.js";
import { BUILT_IN_NAMES } from "../espruino/realm.js";
import type { Values } from "./values.js";

const words = (list: string): string[] => list.split(/\s+/);

/** The language, and what on-board/runtime.js defines. */
const OWN_GLOBALS = new Set([
  ...BUILT_IN_NAMES,
  ...words(`ArrayBufferView Date E InternalError Math Modules Promise Uint24Array arguments atob btoa
    console eval global globalThis print process require getTime setTimeout setInterval clearTimeout
    clearInterval changeInterval setWatch clearWatch`),
]);
/** They only compute. */
const OWN_OF_E =
  words(`CRC32 clip defrag getErrorFlags setDST setFlags setTimeZone sum toArrayBuffer
  toFlatString toString toUint8Array variance`);
/** They would reach the host's files, the real console or the real clock. */
const REFUSED_OF_E = words(`connectSDCard dumpStr flashFatFS memoryArea nativeCall openFile pipe
  setBootCode setConsole setPassword lockConsole unmountSD`);

export function isAbsent({ globals }: Boot, name: string): boolean {
  return isEspruinoGlobal(name) && !OWN_GLOBALS.has(name) && !Object.hasOwn(globals, name);
}

/** What on-board/runtime.js is given to define. The globals must be the first object numbered. */
export function forwardedGlobals({ globals }: Boot, values: Values): object {
  const { E, Math, process = {} } = globals as Record<string, object>;
  const without = (owner: object, isOwn: (name: string) => boolean): object =>
    values.membersOf(
      owner,
      Object.keys(owner).filter((name) => !isOwn(name)),
    );
  return {
    globals: without(globals, (name) => OWN_GLOBALS.has(name)),
    E: without(E, (name) => OWN_OF_E.includes(name)),
    refusedOfE: REFUSED_OF_E.filter((name) => !Object.hasOwn(E, name)),
    Math: values.membersOf(Math, ["random", "randInt"]),
    process: without(process, (name) => name === "memory"),
  };
}
