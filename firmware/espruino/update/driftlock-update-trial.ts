/** The module `driftlock-update-trial`, which watches a new app's first moments. It holds little, as the app needs the room. */
import type { Clock } from "../../core/api.js";
import { CAUSE_BYTES_MAX, NEVER_CONNECTED, NEVER_SYNCED, THREW } from "../../core/update/wire.js";
import { APP_TOPIC } from "../../core/wire.js";
import * as layout from "./layout.js";
import { restart } from "./restart.js";

/** An STM32's lasts 26 s at most. An ESP8266 ignores the call, and has one of its own. */
const WATCHDOG_S = 25;
const NO_TIMER = -1;

let journal: string;
let timer: number;

/** Fills in a place of the journal, once the wait for the next has ended. */
function note(at: number, text: string): void {
  const storage = require("Storage");
  clearTimeout(timer);
  // Espruino would give its number to another timer.
  timer = NO_TIMER;
  // An UNDO has erased the journal, and the first note at a place stands.
  if (storage.read(journal, at, 1) !== layout.ERASED) return;
  storage.write(journal, text.substr(0, CAUSE_BYTES_MAX), at, layout.JOURNAL_BYTES);
  if (at === layout.CAUSE_AT) restart();
}

function takeError(report?: string): void {
  note(layout.CAUSE_AT, THREW + report);
}

function watch(clock: Clock, steadyMs: number): void {
  const close = clock.close;
  let stopListening: (() => void) | undefined = clock.on("sync", () => {
    stopListening = void stopListening?.();
    note(layout.SYNCED_AT, layout.SET);
    timer = setTimeout(() => {
      note(layout.KEPT_AT, layout.SET);
      if (require("Storage").read(journal, layout.CAUSE_AT, 1) === layout.ERASED)
        require("Storage").erase(layout.UPDATING_FILE);
      delete global.driftlockTrial;
      clock.close = close;
    }, steadyMs);
  });
  // An app that is leaving stays watched, since an error would leave it awake and out of reach.
  clock.close = (options, fn) => {
    if (!stopListening) {
      note(layout.KEPT_AT, layout.SET);
      require("driftlock-update").takeUpdate(undefined, (text) =>
        clock.publish(clock.prefix + APP_TOPIC + clock.id, text),
      );
    }
    close(options, fn);
  };
}

exports.startTrial = (name: string, syncMs: number, steadyMs: number): void => {
  journal = name;
  E.enableWatchdog(WATCHDOG_S);
  timer = setTimeout(note, syncMs, layout.CAUSE_AT, NEVER_CONNECTED);
  global.driftlockTrial = takeError;
  const module = require("driftlock");
  const connect = module.connect;
  module.connect = (overrides) => {
    const clock = connect(overrides);
    module.connect = connect;
    clearTimeout(timer);
    timer = setTimeout(note, syncMs, layout.CAUSE_AT, NEVER_SYNCED);
    watch(clock, steadyMs);
    return clock;
  };
};
