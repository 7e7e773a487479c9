/**
 * What each board's pins can do. The names and functions are from Espruino's boards/NAME.py, and the
 * limits from targets/NAME/jshardware.c. Which pins a chip leaves out, gives to its flash or cannot
 * drive is from its datasheet, where Espruino does not say.
 */

export type PinUse =
  "read" | "write" | "pullup" | "pulldown" | "watch" | "analog" | "pwm" | "wake" | "neopixel";

export interface Pinout {
  /** Every pin that the firmware names, in the order of their numbers. */
  pins: string[];
  aliases: Record<string, string>;
  /** Why a named pin is of no use at all. The words follow its name. */
  taken: Record<string, string>;
  /** An app may use these, but loses the console. */
  consolePins: string[];
  can: Record<PinUse, ReadonlySet<string>>;
}

/** Expands a list such as "D0-5 D12". */
function names(list: string): string[] {
  return [...list.matchAll(/([A-Z])(\d+)(?:-(\d+))?/g)].flatMap(([, port, first, last = first]) =>
    Array.from({ length: +last - +first + 1 }, (_, index) => `${port}${+first + index}`),
  );
}

interface Written {
  pins: string;
  aliases?: Record<string, string>;
  /** Lists by reason. */
  taken?: Record<string, string>;
  console?: string;
  /** Of the pins that are not taken, a use has those under `only`, or all but those under `not`. */
  only: Partial<Record<PinUse, string>>;
  not?: Partial<Record<PinUse, string>>;
}

function pinout({ aliases = {}, only, not = {}, ...written }: Written): Pinout {
  const pins = names(written.pins);
  const taken = Object.fromEntries(
    Object.entries(written.taken ?? {}).flatMap(([why, list]) =>
      names(list).map((pin) => [pin, why]),
    ),
  );
  const able = (use: PinUse, among: Iterable<string>): Set<string> => {
    const [allowed, barred] = [names(only[use] ?? written.pins), names(not[use] ?? "")];
    return new Set([...among].filter((pin) => allowed.includes(pin) && !barred.includes(pin)));
  };
  const free = pins.filter((pin) => !taken[pin]);
  const read = able("read", free);
  const write = able("write", read);
  const can = {
    read,
    write,
    analog: able("analog", free),
    watch: able("watch", read),
    wake: able("wake", read),
    pullup: able("pullup", write),
    pulldown: able("pulldown", write),
    pwm: able("pwm", write),
    neopixel: able("neopixel", write),
  };
  return { pins, aliases, taken, consolePins: names(written.console ?? ""), can };
}

const FLASH = "is wired to the flash chip";
const ABSENT = "does not exist on the chip";
const CRYSTAL = "is wired to a crystal";
const USB = "carries USB";

const ESP32_ALIASES = { LED: "D2", LED1: "D2", BTN: "D0", BTN1: "D0" };

export const ESP32_PINS = pinout({
  pins: "D0-39",
  aliases: ESP32_ALIASES,
  taken: { [FLASH]: "D6-11", [ABSENT]: "D20 D24 D28-31" },
  console: "D1 D3",
  only: { analog: "D32-39", wake: "D0 D2 D4 D12-15 D25-27 D32-37 D39" },
  not: { write: "D34-39", watch: "D12" },
});

export const ESP32C3_PINS = pinout({
  pins: "D0-21",
  aliases: ESP32_ALIASES,
  taken: { [FLASH]: "D11-17" },
  console: "D18-21",
  only: { analog: "D0-4", wake: "D0-5" },
  not: { watch: "D18-19" },
});

/** Espruino gives it no analog pin, and the first ESP32's rule for watches. */
export const ESP32S3_PINS = pinout({
  pins: "D0-48",
  aliases: ESP32_ALIASES,
  taken: { [FLASH]: "D26-32", [ABSENT]: "D22-25" },
  console: "D19-20 D43-44",
  only: { analog: "", wake: "D0-21" },
  not: { watch: "D6-12" },
});

export const ESP8266_PINS = pinout({
  pins: "D0-16 A0",
  taken: { [FLASH]: "D6-11" },
  console: "D1 D3",
  only: { analog: "A0", wake: "", pulldown: "" },
  not: { read: "A0", watch: "D16", pullup: "D16", neopixel: "D16" },
});

/** Lua numbers its pins by the board's labels, so D0 is GPIO16. */
export const NODEMCU_PINS = pinout({
  pins: "D0-12",
  only: { analog: "", wake: "", pwm: "", neopixel: "" },
  not: { watch: "D0" },
});

const STM32 = {
  pins: "A0-15 B0-10 B12-15 C13-15 H0-1",
  aliases: { LED: "B2", LED1: "B2", LED2: "B12", BTN: "C13", BTN1: "C13" },
  only: {
    analog: "A0-7 B0-1",
    pwm: "A0-3 A5-11 A15 B0-1 B3-10 B13-15",
    // The strip is driven by an SPI port's data line.
    neopixel: "A7 B5 B15",
    wake: "",
  },
};

export const PICO_PINS = pinout({ ...STM32, taken: { [USB]: "A11-12", [CRYSTAL]: "H0-1" } });

export const ESPRUINOWIFI_PINS = pinout({
  ...STM32,
  taken: { [USB]: "A11-12", [CRYSTAL]: "C14-15 H0-1", "is wired to the radio": "A2-3 A13-15" },
});

export const LINUX_PINS = pinout({
  pins: "D0-32",
  only: { analog: "", pwm: "", wake: "", neopixel: "" },
});
