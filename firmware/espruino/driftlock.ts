/** The module `driftlock`: the core on Espruino's clock, timers, Storage and sockets. */
import type { Clock, Settings } from "../core/api.js";
import { type ClockLink, clockMethods, createClock, startClock } from "../core/clock.js";
import { startConnection } from "./mqtt-client.js";
import { port } from "./port.js";
import { setTimeSafely } from "./raw-clock.js";
import { running } from "./running.js";
import { readSettings } from "./settings.js";

// Made at the top level, because a function made inside another keeps that one's scope alive.
running.state = createClock(port);
const clock = clockMethods(running.state) as ClockLink;

exports.connect = (overrides?: Partial<Settings>): Clock => {
  if (!clock.id) {
    running.overrides = overrides;
    const settings = readSettings();
    if (!(settings.id && settings.broker && settings.rating)) {
      throw "driftlock: needs id, broker and rating";
    }
    clock.id = settings.id;
    clock.prefix = settings.prefix;
    clock.config = settings.config;
    running.packetBytesMax = settings.packetBytesMax;
    startClock(running.state, settings);
    clock.rateTolerance = running.state.tolerance;
    global.setTime = setTimeSafely;
    startConnection();
  }
  return clock;
};
