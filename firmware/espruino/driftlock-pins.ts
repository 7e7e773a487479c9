/** The module `driftlock-pins`. */
import type { ClockLink } from "../core/clock.js";
import { createPins, type PinsState, pinsMethods, startPins } from "../core/pins/pins.js";
import type { Pins } from "../core/pins-api.js";
import { clearCounter, isEsp32, port } from "./pins-port.js";

const state: PinsState = createPins(port);
const pins = pinsMethods(state);
const nativePulse = global.digitalPulse;

/** On an ESP32, keeps the app's pulses from moving the edges, and the edges from shortening them. */
function guardedPulse(pin: unknown, level: unknown, widthsMs: unknown): void {
  clearCounter(state.clock, state.edges);
  nativePulse(pin, level, widthsMs);
  clearCounter(state.clock, state.edges);
}

exports.attach = (clock: ClockLink): Pins => {
  if (!state.clock) {
    if (!(clock && clock.timeAt)) throw "driftlock: attach needs the clock";
    state.clock = clock;
    startPins(state);
    if (isEsp32) global.digitalPulse = guardedPulse;
  }
  return pins;
};
