/** How Espruino differs from board to board, as read from its source. */
import type { BoardProfile } from "../../firmware/toolchain/profiles.js";

export interface Chip {
  /** Chooses the deep sleep API. */
  family: "ESP32" | "ESP8266" | "STM32" | "LINUX";
  /** The most that one `data` event carries. */
  readBytesMax: number;
  pins: string[];
}

const port = (letter: string, count: number): string[] =>
  Array.from({ length: count }, (_, index) => `${letter}${index}`);

const ESP32: Chip = { family: "ESP32", readBytesMax: 536, pins: port("D", 49) };
const ESP8266: Chip = { family: "ESP8266", readBytesMax: 268, pins: [...port("D", 17), "A0"] };
const LINUX: Chip = { family: "LINUX", readBytesMax: 536, pins: port("D", 33) };
const STM32: Chip = {
  family: "STM32",
  readBytesMax: 536,
  pins: [...["A", "B", "C"].flatMap((letter) => port(letter, 16)), "LED1", "LED2", "BTN1"],
};

export function chipOf({ name }: BoardProfile): Chip {
  if (name.startsWith("ESP32")) return ESP32;
  if (name.startsWith("ESP8266")) return ESP8266;
  return name === "LINUX" ? LINUX : STM32;
}
