/** An ESP32 can give PWM on any output, but has few channels, and Espruino never frees one. */
import type { Chip } from "../../../toolchain/boards/chips.js";

export interface PwmOptions {
  freq?: number;
  soft?: boolean;
  forceSoft?: boolean;
}

const DEFAULT_HZ = 5000;
const DAC_PINS = ["D25", "D26"];

export class PwmChannels {
  private readonly usual = { pins: new Set<string>(), max: 5, rate: "the default frequency" };
  private readonly tuned = { pins: new Set<string>(), max: 3, rate: "frequencies of their own" };

  constructor(private readonly chip: Chip) {}

  claim(pin: string, { freq, soft }: PwmOptions): void {
    if (this.chip.family !== "ESP32" || soft || DAC_PINS.includes(pin)) return;
    const { pins, max, rate } = freq && freq !== DEFAULT_HZ ? this.tuned : this.usual;
    if (!pins.has(pin) && pins.size === max) {
      throw new Error(
        `${this.chip.name} gives PWM on ${max} pins at ${rate}, and ${pin} is one more. Pass { soft: true }`,
      );
    }
    pins.add(pin);
  }
}
