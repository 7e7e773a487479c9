/** The module `driftlock-update-trial`, which watches a new app's first moments. It holds little, as the app needs the room. */
import type { Clock } from "../core/api.js";
import { APP_TOPIC } from "../core/wire.js";
import { NEVER_CONNECTED, NEVER_SYNCED, THREW } from "../core/update/wire.js";
import type { Gate } from "./update/gate.js";
import * as layout from "./update/layout.js";

/** An STM32's lasts 26 s at most. An ESP8266 ignores the call, and has one of its own. */
const WATCHDOG_S = 25;

let timer: number | undefined;

function useGate(): Gate {
  const gate = require("driftlock-update").updateGate;
  gate.release();
  return gate;
}

function after(delayMs: number, fn?: () => void): void {
  if (timer) clearTimeout(timer);
  timer = fn && setTimeout(fn, delayMs);
}

function fail(cause: string): void {
  const gate = useGate();
  after(0);
  gate.noteCause(cause);
  gate.restart();
}

/** An app that is leaving stays watched, since an error would leave it awake and out of reach. */
function keep(clock: Clock, isLeaving?: boolean): void {
  const gate = useGate();
  after(0);
  // An UNDO has a journal of its own.
  if (!gate.noted(layout.TRIED_AT) || gate.noted(layout.CAUSE_AT)) return;
  gate.note(layout.KEPT_AT);
  if (!isLeaving) {
    require("Storage").erase(layout.UPDATING_FILE);
    delete global.driftlockTrial;
  }
  clock.publish(clock.prefix + APP_TOPIC + clock.id, gate.announcement());
}

function watch(clock: Clock, steadyMs: number): void {
  const close = clock.close;
  const stopListening = clock.on("sync", () => {
    stopListening();
    if (!timer) return;
    useGate().note(layout.SYNCED_AT);
    after(steadyMs, () => {
      clock.close = close;
      keep(clock);
    });
  });
  clock.close = (options, fn) => {
    // Later, since the caller may be deep in the stack. The connection waits for it.
    if (timer && clock.now() !== undefined) setTimeout(keep, 0, clock, true);
    close(options, fn);
  };
}

exports.startTrial = (limits: string): void => {
  const syncMs = +limits.split(",")[0];
  Modules.removeCached(layout.TRIAL_MODULE);
  E.enableWatchdog(WATCHDOG_S);
  after(syncMs, () => fail(NEVER_CONNECTED));
  global.driftlockTrial = (report) => report && fail(THREW + report);
  const module = require("driftlock");
  const connect = module.connect;
  module.connect = (overrides) => {
    const clock = connect(overrides);
    module.connect = connect;
    after(syncMs, () => fail(NEVER_SYNCED));
    watch(clock, +limits.split(",")[1]);
    return clock;
  };
};
