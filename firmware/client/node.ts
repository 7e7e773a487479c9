/** `driftlock/client` on Node. */
import type { Clock } from "../core/api.js";
import { connectOn } from "./clock.js";
import { NodeTicks } from "./node-stamps.js";
import { openFileStore } from "./node-store.js";
import type { Platform } from "./platform.js";
import type { ClientSettings } from "./settings.js";
import { uncaughtCounter } from "./uncaught.js";

export * from "./exports.js";

const NODE: Platform = {
  openTicks: () => new NodeTicks(),
  openStore: openFileStore,
  // A monitor leaves it to the program whether an error ends it.
  countUncaught: uncaughtCounter((onError) => process.on("uncaughtExceptionMonitor", onError)),
  schemes: ["mqtt", "mqtts", "ws", "wss"],
  resolutionMs: 0.001,
  pauseMsMax: 5000,
};

/** A new clock, which connects in the background. Throws if its id is in use on this machine. */
export function connect(settings: ClientSettings): Clock {
  return connectOn(NODE, settings);
}
