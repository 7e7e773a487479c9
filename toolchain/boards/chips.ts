/** How the firmware differs from board to board, as read from its source. */
import {
  ESP32_PINS,
  ESP32C3_PINS,
  ESP32S3_PINS,
  ESP8266_PINS,
  ESPRUINOWIFI_PINS,
  LINUX_PINS,
  NODEMCU_PINS,
  PICO_PINS,
  type Pinout,
} from "./pinouts.js";
import type { BoardProfile } from "./profiles.js";

export interface Chip extends Pinout {
  /** Its profile's. */
  name: string;
  /** Chooses the deep sleep API. */
  family: "ESP32" | "ESP8266" | "STM32" | "LINUX";
  /** The most that one `data` event carries. */
  readBytesMax: number;
  flashPageBytes: number;
  /** How far ahead the hardware timer reaches, since it counts in a signed 32-bit integer. */
  timerMsMax: number;
}

const COMMON = { readBytesMax: 536, flashPageBytes: 4096, timerMsMax: 2_147_483 };
const ESP32 = { ...COMMON, family: "ESP32" } as const;
const ESP8266 = { ...COMMON, family: "ESP8266", readBytesMax: 268 } as const;
/** Its second has 2^20 ticks. */
const STM32 = { ...COMMON, family: "STM32", timerMsMax: 2_047_999 } as const;

const CHIPS: readonly Chip[] = [
  { name: "ESP8266_4MB", ...ESP8266, ...ESP8266_PINS },
  { name: "ESP32", ...ESP32, ...ESP32_PINS },
  { name: "ESP32C3", ...ESP32, ...ESP32C3_PINS },
  { name: "ESP32S3", ...ESP32, ...ESP32S3_PINS },
  { name: "ESPRUINOWIFI", ...STM32, ...ESPRUINOWIFI_PINS, flashPageBytes: 65_536 },
  { name: "PICO_R1_3", ...STM32, ...PICO_PINS, flashPageBytes: 16_384 },
  { name: "LINUX", ...COMMON, family: "LINUX", ...LINUX_PINS, flashPageBytes: 1024 },
  { name: "NODEMCU_LUA", ...ESP8266, ...NODEMCU_PINS },
];

/** A build suffix, as in `ESP32C3_IDF4`, is ignored. */
export function findChip(board: string): Chip | undefined {
  return (
    CHIPS.find(({ name }) => board === name) ??
    CHIPS.find(({ name }) => board.startsWith(`${name}_`))
  );
}

export function chipOf({ name }: BoardProfile): Chip {
  return findChip(name) as Chip;
}

/** The pin's own name, which is the one that logs use. */
export function pinName(profile: BoardProfile, name: string): string {
  return chipOf(profile).aliases[name] ?? name;
}
