/** Software I2C. Espruino ignores a missing acknowledgement, so an absent device reads as 255s. */
import type { Boot } from "./boot.js";
import { toBytes } from "./format.js";
import { checkOptions } from "./native-options.js";

type Address = number | { address: number; stop?: boolean };

/** With its acknowledgement. */
const BITS_PER_BYTE = 9;
const DEFAULT_BITRATE = 100_000;

export function softwareI2c(boot: Boot): object {
  const { pins, devices, backend } = boot;
  let bus: { sda: string; bitrate: number } | undefined;
  /** Takes the time of the address and `count` bytes. */
  const start = (address: Address, count: number): [sda: string, address: number] => {
    if (!bus) throw new Error("Call setup({ scl, sda }) on a software I2C before using it");
    backend.spend?.(((count + 1) * BITS_PER_BYTE * 1000) / bus.bitrate);
    return [bus.sda, Number(typeof address === "object" ? address.address : address)];
  };
  const writeTo = (address: Address, ...data: unknown[]): void => {
    const bytes = toBytes(data);
    if (bytes) devices.writeI2c(...start(address, bytes.length), bytes);
  };
  const readFrom = (address: Address, count: number): Uint8Array | undefined => {
    if (!(count >= 1)) return undefined;
    const bytes = devices.readI2c(...start(address, count), count);
    return devices.toArray(bytes.padEnd(count, "\xff").slice(0, count));
  };
  return boot.realm.object({
    setup: (options: { scl?: unknown; sda?: unknown; bitrate?: number } = {}) => {
      const {
        scl,
        sda,
        bitrate = DEFAULT_BITRATE,
      } = checkOptions(options, ["scl", "sda", "bitrate"]);
      if (!(bitrate >= 100)) throw new Error("Invalid I2C bitrate");
      if (scl === undefined || sda === undefined)
        throw new Error("A software I2C needs scl and sda");
      for (const pin of [scl, sda]) pins.setMode(pins.nameOf(pin, "write"), "opendrain_pullup");
      bus = { sda: pins.nameOf(sda), bitrate };
    },
    writeTo,
    readFrom,
    readReg: (address: number, register: number, count: number) => {
      writeTo(address, register);
      return readFrom(address, count);
    },
  });
}
