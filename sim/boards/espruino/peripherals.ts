/** The modules and classes through which a script reaches the peripherals. */
import type { Boot } from "./boot.js";
import type { Globals } from "./program.js";
import { cryptoModule } from "./crypto.js";
import { softwareI2c } from "./i2c.js";
import { neopixelModule } from "./neopixel.js";
import { chipModule } from "./sleep.js";
import { softwareSpi } from "./spi.js";
import { timerModule } from "./timer-module.js";

export function peripheralModules(boot: Boot): Map<string, () => object> {
  const { chip, board } = boot;
  const modules = new Map([["timer", () => timerModule(boot)]]);
  modules.set("crypto", () => cryptoModule(boot));
  if (chip.can.neopixel.size > 0) modules.set("neopixel", () => neopixelModule(boot));
  if (chip.family === "ESP32") modules.set("dgram", () => boot.dgram.module());
  if (chip.family === "ESP8266") modules.set("ESP8266", () => chipModule(boot, "ESP8266"));
  if (board.options.stubs) modules.set("simulator", () => boot.devices.module());
  return modules;
}

export function busGlobals(boot: Boot): Globals {
  // Scripts call them with `new`, which rules out arrows.
  return {
    I2C: function () {
      return softwareI2c(boot);
    },
    SPI: function () {
      return softwareSpi(boot);
    },
  };
}
