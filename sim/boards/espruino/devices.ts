/** What a node's stubs have wired to its pins, through `require("simulator")`. */
import type { Boot } from "./boot.js";
import { toBytes } from "./format.js";
import { checkOptions } from "./native-options.js";

/** Devices are given bytes as a `Uint8Array`, and answer with anything that `E.toString` takes. */
interface I2cDevice {
  sda: unknown;
  address: number;
  write?(bytes: Uint8Array): void;
  read?(count: number): unknown;
}

interface SpiDevice {
  sck: unknown;
  /** It listens while this is low, or always if it has none. */
  cs?: unknown;
  /** `isFirst` tells whether these bytes are the first since `cs` was high. */
  transfer(bytes: Uint8Array, isFirst: boolean): unknown;
}

interface Strip {
  pin: unknown;
  write(bytes: Uint8Array): void;
}

export class Devices {
  private readonly i2c: I2cDevice[] = [];
  private readonly spi: (SpiDevice & { cs?: string; isFirst: boolean })[] = [];
  private readonly strips: Strip[] = [];

  constructor(private readonly boot: Boot) {}

  module(): object {
    const { pins, realm } = this.boot;
    pins.onOutput = (pin, level) => {
      for (const device of this.spi) device.isFirst ||= device.cs === pin && level >= 0.5;
    };
    return realm.object({
      addI2C: (device: I2cDevice) => {
        checkOptions(device, ["sda", "address", "write", "read"]);
        if (!Number.isInteger(device.address)) throw new Error("An I2C device needs an address");
        this.i2c.push({ ...device, sda: pins.nameOf(device.sda) });
      },
      addSPI: (device: SpiDevice) => {
        checkOptions(device, ["sck", "cs", "transfer"]);
        const cs = device.cs === undefined ? undefined : pins.nameOf(device.cs);
        this.spi.push({ ...device, sck: pins.nameOf(device.sck), cs, isFirst: true });
      },
      addNeopixels: (strip: Strip) => {
        checkOptions(strip, ["pin", "write"]);
        this.strips.push({ ...strip, pin: pins.nameOf(strip.pin) });
      },
      level: (pin: unknown) => pins.levelOf(pins.nameOf(pin)),
    });
  }

  writeI2c(sda: string, address: number, bytes: string): void {
    this.findI2c(sda, address)?.write?.(this.toArray(bytes));
  }

  /** These two give what the device sent, which may be nothing. */
  readI2c(sda: string, address: number, count: number): string {
    return toBytes(this.findI2c(sda, address)?.read?.(count) ?? "");
  }

  transferSpi(sck: string | undefined, bytes: string): string {
    let answer = "";
    for (const device of this.spi) {
      if (device.sck !== sck || (device.cs && this.boot.pins.isHigh(device.cs))) continue;
      const { isFirst } = device;
      device.isFirst = false;
      answer = toBytes(device.transfer(this.toArray(bytes), isFirst) ?? answer);
    }
    return answer;
  }

  writeStrip(pin: string, bytes: string): void {
    for (const strip of this.strips) if (strip.pin === pin) strip.write(this.toArray(bytes));
  }

  toArray(bytes: string): Uint8Array {
    return new this.boot.realm.builtIns.Uint8Array(Buffer.from(bytes, "latin1"));
  }

  private findI2c(sda: string, address: number): I2cDevice | undefined {
    return this.i2c.find((device) => device.sda === sda && device.address === address);
  }
}
