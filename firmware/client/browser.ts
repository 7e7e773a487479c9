/** `driftlock/client` in a browser. */
import type { Clock } from "../core/api.js";
import { openLocalStore } from "./browser-store.js";
import { connectOn } from "./clock.js";
import type { Platform } from "./platform.js";
import type { ClientSettings } from "./settings.js";
import { uncaughtCounter } from "./uncaught.js";

export * from "./exports.js";

const BROWSER: Platform = {
  openTicks: () => ({ nowMs: () => performance.now(), atStamp: (stampMs) => stampMs }),
  openStore: (id, _dataDir, onTakenOver) => openLocalStore(id, onTakenOver),
  countUncaught: uncaughtCounter((onError) => {
    for (const event of ["error", "unhandledrejection"]) addEventListener(event, onError);
  }),
  schemes: ["ws", "wss"],
  // Browsers coarsen their clocks to as much as 1 ms, and add as much jitter.
  resolutionMs: 2,
  // A hidden tab's timers may run only once a minute.
  pauseMsMax: 90_000,
};

/** A new clock, which connects in the background. It closes any other tab's with the same id. */
export function connect(settings: ClientSettings): Clock {
  return connectOn(BROWSER, settings);
}
