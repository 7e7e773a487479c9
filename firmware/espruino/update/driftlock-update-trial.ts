/** The module `driftlock-update-trial`, which watches a new app's first moments. It holds little, as the app needs the room. */
import type { Clock } from "../../core/api.js";
import * as wire from "../../core/update/wire.js";
import { ANSWER_VARIABLES, hasFree } from "./free-variables.js";
import * as layout from "./layout.js";
import { restart } from "./restart.js";

/** It lasts 26 s at most. */
const STM32_WATCHDOG_S = 25;
/** A connection that is not answered blocks an ESP32 for 31 s. */
const ESP32_WATCHDOG_S = 45;

/** An ESP8266 has a watchdog of its own, and Linux has none. */
const startsWatchdog = process.env.BOARD !== "LINUX" && !!process.env.BOARD.indexOf("ESP8266");
const storage = require("Storage");
let journal: string;
let timer: number | undefined;

function note(at: number, text: string): void {
  // An UNDO has erased the journal, and the first note at a place stands.
  if (storage.read(journal, at, 1) !== layout.ERASED) return;
  storage.write(journal, text.substr(0, wire.CAUSE_BYTES_MAX), at, layout.JOURNAL_BYTES);
  if (at === layout.CAUSE_AT) restart();
}

function watch(clock: Clock, steadyMs: number, awaitSync: () => void): void {
  const close = clock.close;
  let stopListening: (() => void) | undefined = clock.on("sync", () => {
    stopListening = void stopListening?.();
    note(layout.SYNCED_AT, layout.SET);
    E.removeListener("init", awaitSync);
    if (timer) clearTimeout(timer);
    setTimeout(() => {
      if (!hasFree(ANSWER_VARIABLES)) return note(layout.CAUSE_AT, wire.NO_MEMORY);
      note(layout.KEPT_AT, layout.SET);
      // Nothing else stops a watchdog. The next boot ends the update.
      if (startsWatchdog) return restart();
      if (storage.read(journal, layout.CAUSE_AT, 1) === layout.ERASED)
        storage.erase(layout.UPDATING_FILE);
      delete global.driftlockTrial;
      clock.close = close;
    }, steadyMs);
  });
  // An app that is leaving stays watched, since an error would leave it awake and out of reach.
  clock.close = (options, fn) => {
    if (!stopListening) note(layout.KEPT_AT, layout.SET);
    close(options, fn);
  };
}

exports.startTrial = (name: string, syncMs: number, steadyMs: number): void => {
  journal = name;
  if (startsWatchdog) E.enableWatchdog(global.ESP32 ? ESP32_WATCHDOG_S : STM32_WATCHDOG_S);
  global.driftlockTrial = (report) => note(layout.CAUSE_AT, wire.THREW + report);
  let cause = wire.NEVER_CONNECTED;
  function awaitSync(): void {
    if (timer) clearTimeout(timer);
    timer = setTimeout(note, syncMs, layout.CAUSE_AT, cause);
  }
  // The first lines of an app may clear every timer, and those of a module may throw.
  setTimeout(awaitSync, 0);
  E.on("init", awaitSync);
  const module = require("driftlock");
  const connect = module.connect;
  module.connect = (overrides) => {
    const clock = connect(overrides);
    module.connect = connect;
    cause = wire.NEVER_SYNCED;
    if (timer) awaitSync();
    watch(clock, steadyMs, awaitSync);
    return clock;
  };
};
