/** How Espruino differs from board to board, as read from its source. */
import type { BoardProfile } from "./profiles.js";

export interface Chip {
  /** Chooses the deep sleep API. */
  family: "ESP32" | "ESP8266" | "STM32" | "LINUX";
  /** The most that one `data` event carries. */
  readBytesMax: number;
  /** Every name that a script or a scenario may use, aliases last. */
  pins: string[];
  aliases: Record<string, string>;
}

const port = (letter: string, count: number): string[] =>
  Array.from({ length: count }, (_, index) => `${letter}${index}`);

const ESP32_ALIASES = { LED: "D2", LED1: "D2", BTN: "D0", BTN1: "D0" };
const STM32_ALIASES = { LED: "B2", LED1: "B2", LED2: "B12", BTN: "C13", BTN1: "C13" };

const ESP32: Chip = {
  family: "ESP32",
  readBytesMax: 536,
  pins: [...port("D", 49), ...Object.keys(ESP32_ALIASES)],
  aliases: ESP32_ALIASES,
};
const ESP8266: Chip = {
  family: "ESP8266",
  readBytesMax: 268,
  pins: [...port("D", 17), "A0"],
  aliases: {},
};
const STM32: Chip = {
  family: "STM32",
  readBytesMax: 536,
  pins: [...port("A", 16), ...port("B", 16), ...port("C", 16), ...Object.keys(STM32_ALIASES)],
  aliases: STM32_ALIASES,
};
const LINUX: Chip = { family: "LINUX", readBytesMax: 536, pins: port("D", 33), aliases: {} };
/** Lua numbers its pins by the board's labels. */
const NODEMCU: Chip = { ...ESP8266, pins: port("D", 13) };

export function chipOf({ name }: BoardProfile): Chip {
  if (name === "NODEMCU_LUA") return NODEMCU;
  if (name.startsWith("ESP32")) return ESP32;
  if (name.startsWith("ESP8266")) return ESP8266;
  return name === "LINUX" ? LINUX : STM32;
}

/** The pin's own name, which is the one that logs use. */
export function pinName(profile: BoardProfile, name: string): string {
  return chipOf(profile).aliases[name] ?? name;
}
