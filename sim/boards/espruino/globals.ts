/** Everything that a script finds defined. */
import type { Boot } from "./boot.js";
import { evaluator } from "./evaluate.js";
import { formatLine, toText } from "./format.js";
import { dateClass } from "./library/date.js";
import { PICO_MATH } from "./library/math.js";
import type { Zone } from "./library/zone.js";
import { apiObject, unemulatedMembers } from "./not-emulated.js";
import { type Globals, HOT_NAMES } from "./program.js";
import { promiseClass } from "./promise.js";
import { chipModule } from "./sleep.js";
import { busGlobals } from "./peripherals.js";
import { utilities } from "./utilities.js";

const VERSION = "2v29";
const UNEMULATED = { console: unemulatedMembers("console"), process: unemulatedMembers("process") };

export function createGlobals(boot: Boot, hot: Globals): Globals {
  const { realm } = boot;
  const { random, app, stubs } = boot.board.options;
  const log = (...values: unknown[]): void => {
    boot.runaway.slowStep();
    boot.backend.log(toText(formatLine(values, globals)), "app");
  };
  const { zone } = boot;
  const globals = hashTable();
  for (const name of HOT_NAMES) {
    Object.defineProperty(globals, name, {
      get: () => hot[name],
      set: (value) => (hot[name] = value),
      enumerable: true,
      configurable: true,
    });
  }
  Object.assign(
    globals,
    realm.builtIns,
    boot.time.globals(realm),
    boot.timers.globals(),
    boot.modules.globals(),
    {
      Math: apiObject(realm.builtIns.Math, {
        ...(boot.board.options.profile.name === "PICO_R1_3" && PICO_MATH),
        random,
        randInt: (count: number) =>
          (count | 0) > 0 ? Math.floor(random() * (count | 0)) : (random() * 2 ** 32) | 0,
      }),
      E: utilities(boot, random, zone),
      console: apiObject(UNEMULATED.console, { log, debug: log, info: log, warn: log, error: log }),
      print: log,
      global: globals,
      globalThis: globals,
      ...(boot.chip.family === "ESP32" && { ESP32: chipModule(boot, "ESP32") }),
    },
  );
  // Firmware uses none of these, and a thousand boards boot faster without them.
  if (app ?? stubs) {
    boot.pins.defineIn(globals);
    Object.assign(globals, appGlobals(boot, zone));
  }
  return globals;
}

/** V8 then gives all boards' globals one hidden class, and not one for each name or each board. */
function hashTable(): Globals {
  const table: Globals = { first: 0, last: 0 };
  delete table.first;
  delete table.last;
  return table;
}

function appGlobals(boot: Boot, zone: Zone): Globals {
  const { realm } = boot;
  const { profile, settings } = boot.board.options;
  return {
    Promise: promiseClass(realm, boot.hooks.thrown),
    Date: dateClass(realm.natives, () => boot.time.readS() * 1000, zone),
    eval: (code: unknown) => (typeof code === "string" ? evaluator(boot, code)() : code),
    process: apiObject(UNEMULATED.process, {
      version: VERSION,
      env: realm.object({ BOARD: profile.name, VERSION }),
      memory: () => realm.object(boot.reportMemory(boot.memory.report())),
    }),
    // These only save power, or show that it is being saved.
    setDeepSleep: () => {},
    setBusyIndicator: () => {},
    setSleepIndicator: () => {},
    getSerial: () => settings.id,
    ...busGlobals(boot),
    load: () => boot.post(() => boot.powerDown(0, "load")),
  };
}
