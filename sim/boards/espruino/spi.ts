/** Software SPI. Where no device answers, each bit is the level of the `miso` pin. */
import type { Boot } from "./boot.js";
import { toBytes } from "./format.js";
import { notEmulated } from "./not-emulated.js";
import { checkOptions } from "./native-options.js";

const KEYS = ["sck", "miso", "mosi", "baud", "mode", "order", "bits"] as const;

type SpiOptions = Partial<Record<(typeof KEYS)[number], unknown>>;

export function softwareSpi(boot: Boot): object {
  const { pins, devices } = boot;
  let sck: string | undefined;
  let miso: string | undefined;
  const claim = (pin: unknown, use: "read" | "write"): string | undefined =>
    pin === undefined ? undefined : pins.nameOf(pin, use);
  const transfer = (data: unknown, selectPin: unknown): string => {
    const bytes = toBytes(data);
    const select = claim(selectPin, "write");
    if (select) pins.output(select, 0);
    const answer = devices.transferSpi(sck, bytes);
    if (select) pins.output(select, 1);
    if (!miso) return "\0".repeat(bytes.length);
    return answer.padEnd(bytes.length, pins.isHigh(miso) ? "\xff" : "\0").slice(0, bytes.length);
  };
  return boot.realm.object({
    setup: (options: SpiOptions = {}) => {
      const { order = "msb", bits = 8, baud = 100 } = checkOptions(options, [...KEYS]);
      if (order !== "msb" && order !== "lsb") throw new Error("SPI order should be 'msb' or 'lsb'");
      if (!(Number(baud) >= 100)) throw new Error("Invalid SPI baud rate");
      if (bits !== 8) throw notEmulated(`SPI with ${bits} bits`);
      claim(options.mosi, "write");
      sck = claim(options.sck, "write");
      miso = claim(options.miso, "read");
    },
    /** The answer has the type of `data`. */
    send: (data: unknown, selectPin?: unknown) => {
      const answer = transfer(data, selectPin);
      if (typeof data === "string") return answer;
      return typeof data === "object" ? devices.toArray(answer) : answer.charCodeAt(0);
    },
    write: (...data: unknown[]) => {
      const selectPin = pins.isPin(data.at(-1)) ? data.pop() : undefined;
      transfer(data, selectPin);
    },
    send4bit: () => {
      throw notEmulated("SPI.send4bit");
    },
    send8bit: () => {
      throw notEmulated("SPI.send8bit");
    },
  });
}
