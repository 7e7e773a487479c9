/** Everything that a script finds defined. */
import type { Boot } from "./boot.js";
import { formatLine, toBytes, toText } from "./format.js";
import { apiObject, unemulatedMembers } from "./not-emulated.js";
import type { Globals } from "./program.js";
import { promiseClass } from "./promise.js";
import { chipModule, utilities } from "./utilities.js";

const UNEMULATED = { console: unemulatedMembers("console"), process: unemulatedMembers("process") };

export function createGlobals(boot: Boot): Globals {
  const { realm, chip } = boot;
  const { random, profile, settings, app, stubs } = boot.board.options;
  const log = (...values: unknown[]): void => boot.backend.log(toText(formatLine(values)), "app");
  const globals: Globals = {
    ...realm.builtIns,
    ...boot.time.globals(realm),
    ...boot.timers.globals(),
    ...boot.modules.globals(),
    Math: apiObject(realm.builtIns.Math, {
      random,
      randInt: (count: number) => Math.floor(random() * count),
    }),
    E: utilities(boot, random),
    console: apiObject(UNEMULATED.console, { log, debug: log, info: log, warn: log, error: log }),
    print: log,
    // Firmware uses none of these, and a thousand boards boot faster without them.
    ...((app ?? stubs) && {
      ...boot.pins.globals(),
      ...(chip.family === "ESP32" && { ESP32: chipModule(boot, "ESP32") }),
      Promise: promiseClass(realm),
      process: apiObject(UNEMULATED.process, { env: realm.object({ BOARD: profile.name }) }),
      getSerial: () => settings.id,
      atob,
      btoa: (data: unknown) => btoa(toBytes(data)),
    }),
  };
  globals.global = globals;
  globals.globalThis = globals;
  return globals;
}
