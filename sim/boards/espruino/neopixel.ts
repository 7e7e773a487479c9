/** `require("neopixel")`. */
import type { Boot } from "./boot.js";
import { toBytes } from "./format.js";

/** Eight bits at 800 kHz, during which the script waits. */
const MS_PER_BYTE = 0.01;

export function neopixelModule(boot: Boot): object {
  return boot.realm.object({
    write: (handle: unknown, data: unknown) => {
      const pin = boot.pins.nameOf(handle, "neopixel");
      const bytes = toBytes(data);
      if (bytes === "") throw new Error("Data must be a non empty array");
      if (bytes.length % 3 !== 0) throw new Error("Data length must be a multiple of 3 (RGB)");
      boot.pins.output(pin, 0);
      boot.backend.spend?.(bytes.length * MS_PER_BYTE);
      boot.devices.writeStrip(pin, bytes);
    },
  });
}
