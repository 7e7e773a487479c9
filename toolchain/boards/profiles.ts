/** What the toolchain and the simulator know about each board. None was measured on hardware. */
import type { Rating } from "../../firmware/core/api.js";
import { InputError } from "../../input/input-error.js";
import { didYouMean } from "../../input/nearest.js";

export interface BoardProfile {
  /** Espruino's own name for the board. */
  name: string;
  /** The size of the interpreter's pool, from Espruino's boards/NAME.py. */
  variables: number;
  /** How many times faster than a Pico it runs a script. An estimate: see `SPEEDS`. */
  speed: number;
  storageBytes: number;
  /** One step of `getTime()`. */
  resolutionUs: number;
  rating: Rating;
  packetBytesMax: number;
  /** An Espressif chip's own radio, one behind AT commands, or none that driftlock joins. */
  wifi: "esp" | "at" | "none";
}

export const NODEMCU_BOARD = "NODEMCU_LUA";

const KB = 1024;

/**
 * A rating is taken against the gateway, so the host's error counts too: a common crystal's
 * 50 ppm, 10 ppm for its warming, and 10 ppm for the gateway's steering.
 */
function againstHost(board: Rating): Rating {
  return { tolerancePpm: board.tolerancePpm + 70, stabilityPpm: board.stabilityPpm + 20 };
}

/**
 * Espressif asks for 10 ppm, but ESP8266 modules have been reported 56 ppm off. An AT-cut crystal
 * of the usual grade moves 15 ppm either way with temperature, and aging takes the rest.
 */
const ESP_CRYSTAL = againstHost({ tolerancePpm: 80, stabilityPpm: 30 });

/** A 32.768 kHz tuning fork is cut to 50 ppm, and loses 0.034 (T - 25)² ppm: 30 at 55 °C. */
const TUNING_FORK = againstHost({ tolerancePpm: 80, stabilityPpm: 30 });

/**
 * Espruino's Pico page gives 10% with no crystal fitted, and 15% for early boards. It gives no
 * stability, so the rate may cross the whole band. The host's share is lost in the rounding.
 */
const RC_OSCILLATOR: Rating = { tolerancePpm: 150_000, stabilityPpm: 300_000 };

/** `gettimeofday` follows NTP, whose frequency correction the kernel caps at 500 ppm. */
const LINUX_CLOCK = againstHost({ tolerancePpm: 530, stabilityPpm: 30 });

/**
 * An STM32's `getTime()` is steered to its RTC, and is set from it after a sleep. That counts 32,768
 * times a second from a crystal, and 32,000 times without one.
 */
const RTC_STEP_US = { crystal: 1e6 / 32_768, rc: 1e6 / 32_000 };

/**
 * Only the Pico has a published figure: 458 µs for a turn of a short float loop, at 84 MHz. The other
 * chips are 32-bit cores of about one instruction a cycle too, so they go by their clocks.
 */
const SPEEDS = {
  pico: 1,
  /** The same core at 100 MHz. */
  espruinoWifi: 1.2,
  /** 240 MHz. A script has one core. */
  esp32: 2.9,
  /** 160 MHz. */
  esp32c3: 1.9,
  /** 160 MHz, halved: the interpreter and the script both come from serial flash, by a small cache. */
  esp8266: 1,
  /** The same chip, which NodeMCU leaves at 80 MHz. */
  nodeMcu: 0.5,
  /** A PC takes 6.5 µs for the Pico's loop. */
  linux: 70,
};

/** Free heap at boot decides an ESP32's variables. The counts below are ceilings. */
const ESP32_FAMILY = {
  speed: SPEEDS.esp32,
  storageBytes: 896 * KB,
  resolutionUs: 1,
  rating: ESP_CRYSTAL,
  packetBytesMax: 8 * KB,
  wifi: "esp",
} as const;

export const BOARD_PROFILES: readonly BoardProfile[] = [
  {
    name: "ESP8266_4MB",
    speed: SPEEDS.esp8266,
    variables: 1600,
    storageBytes: 192 * KB,
    resolutionUs: 1,
    rating: ESP_CRYSTAL,
    // One this long takes half the pool on its way in, since it is copied four times.
    packetBytesMax: 1536,
    wifi: "esp",
  },
  { name: "ESP32", variables: 16_383, ...ESP32_FAMILY },
  {
    name: "ESP32C3",
    variables: 4095,
    ...ESP32_FAMILY,
    speed: SPEEDS.esp32c3,
    packetBytesMax: 4 * KB,
  },
  { name: "ESP32S3", variables: 16_383, ...ESP32_FAMILY },
  {
    name: "ESPRUINOWIFI",
    speed: SPEEDS.espruinoWifi,
    variables: 8190,
    storageBytes: 64 * KB,
    resolutionUs: RTC_STEP_US.crystal,
    rating: TUNING_FORK,
    packetBytesMax: 8 * KB,
    wifi: "at",
  },
  {
    name: "PICO_R1_3",
    speed: SPEEDS.pico,
    variables: 5100,
    storageBytes: 48 * KB,
    resolutionUs: RTC_STEP_US.rc,
    rating: RC_OSCILLATOR,
    packetBytesMax: 4 * KB,
    wifi: "none",
  },
  {
    name: "LINUX",
    speed: SPEEDS.linux,
    // The pool grows on demand.
    variables: Number.POSITIVE_INFINITY,
    storageBytes: 256 * KB,
    resolutionUs: 1,
    rating: LINUX_CLOCK,
    packetBytesMax: 16 * KB,
    wifi: "none",
  },
  {
    name: NODEMCU_BOARD,
    speed: SPEEDS.nodeMcu,
    // It runs no Espruino. Its file system takes what the firmware leaves of 4 MB.
    variables: 0,
    storageBytes: 3000 * KB,
    resolutionUs: 1,
    rating: ESP_CRYSTAL,
    packetBytesMax: 1536,
    wifi: "esp",
  },
];

export const BOARD_NAMES = BOARD_PROFILES.map(({ name }) => name);

export function describeUnknownBoard(name: string): string {
  return name.toUpperCase() === "NODEMCU"
    ? "NODEMCU names both a board and a firmware. Write ESP8266_4MB for Espruino, or NODEMCU_LUA for Lua"
    : `Unknown board "${name}".${didYouMean(name, BOARD_NAMES)} Boards: ${BOARD_NAMES.join(", ")}`;
}

export function findProfile(name: string): BoardProfile {
  const profile = BOARD_PROFILES.find((each) => each.name === name);
  if (!profile) throw new InputError(describeUnknownBoard(name));
  return profile;
}
