/** The module `driftlock-pins`. */
import type { ClockLink } from "../core/clock.js";
import { createPins, type PinsState, pinsMethods, startPins } from "../core/pins/pins.js";
import type { Pins } from "../core/pins-api.js";
import { guardEsp32Timer } from "./esp32-timer.js";
import { unload } from "./library.js";
import { port } from "./pins-port.js";

const state: PinsState = createPins(port);
const pins = pinsMethods(state);

exports.attach = (clock: ClockLink & { pins?: Pins }): Pins => {
  if (!(clock && clock.timeAt)) throw "driftlock: attach needs the clock";
  if (!clock.pins) {
    state.clock = clock;
    startPins(state);
    if (global.ESP32) guardEsp32Timer(state);
    clock.pins = pins;
  }
  unload("driftlock-pins");
  return clock.pins;
};
