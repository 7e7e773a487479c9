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
import { emitterMembers } from "./realm.js";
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
  const globals = hashTable(builtIns(Object.prototype, { print: log }));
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
      console: builtIns(UNEMULATED.console, { log, debug: log, info: log, warn: log, error: log }),
      process: apiObject(UNEMULATED.process, {
        ...emitterMembers(realm),
        version: VERSION,
        env: realm.object({
          BOARD: boot.board.options.profile.name,
          VERSION,
          MODULES: [...boot.modules.builtIn.keys()].join(),
        }),
        memory: () => realm.object(boot.reportMemory(boot.memory.report())),
      }),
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

/** As on a board, they are not the object's own: a script may cover one, and `delete` uncovers it. */
function builtIns(prototype: object, members: Globals): Globals {
  const hidden = Object.entries(members).map(([name, value]) => [name, { value, writable: true }]);
  return Object.create(Object.create(prototype, Object.fromEntries(hidden)));
}

/** V8 then gives all boards' globals one hidden class, and not one for each name or each board. */
function hashTable(table: Globals): Globals {
  Object.assign(table, { first: 0, last: 0 });
  delete table.first;
  delete table.last;
  return table;
}

function appGlobals(boot: Boot, zone: Zone): Globals {
  const { realm } = boot;
  const { settings } = boot.board.options;
  return {
    Promise: promiseClass(realm, boot.hooks.thrown),
    Date: dateClass(realm.natives, () => boot.time.readS() * 1000, zone),
    eval: (code: unknown) => (typeof code === "string" ? evaluator(boot, code)() : code),
    // These only save power, or show that it is being saved.
    setDeepSleep: () => {},
    setBusyIndicator: () => {},
    setSleepIndicator: () => {},
    getSerial: () => settings.id,
    ...busGlobals(boot),
    load: () => boot.post(() => boot.powerDown(0, "load")),
  };
}
