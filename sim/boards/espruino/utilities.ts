/** The `E` object. */
import { crc32 } from "node:zlib";
import type { Boot } from "./boot.js";
import { toBytes } from "./format.js";
import type { Zone } from "./library/zone.js";
import { apiObject, unemulatedMembers } from "./not-emulated.js";
import { emitterMembers } from "./realm.js";

const UNEMULATED = unemulatedMembers("E");
const TEMPERATURE_C = 25;

export function utilities(boot: Boot, random: () => number, zone: Zone): object {
  const { builtIns } = boot.realm;
  const toString = (...values: unknown[]): string => toBytes(values);
  const toUint8Array = (...values: unknown[]): Uint8Array =>
    new builtIns.Uint8Array(Buffer.from(toString(...values), "latin1"));
  const sum = (values: ArrayLike<number>): number => Array.from(values).reduce((a, b) => a + b, 0);
  return apiObject(UNEMULATED, {
    ...emitterMembers(boot.realm),
    toString,
    toFlatString: toString,
    toUint8Array,
    toArrayBuffer: (text: string) => toUint8Array(text).buffer,
    hwRand: () => (random() * 2 ** 32) | 0,
    CRC32: (data: unknown) => crc32(toUint8Array(data)),
    clip: (value: number, low: number, high: number) => Math.min(Math.max(value, low), high),
    sum,
    variance: (values: ArrayLike<number>, mean: number) =>
      sum(Array.from(values, (value) => (value - mean) ** 2)),
    ...zone.setters,
    getTemperature: () => TEMPERATURE_C,
    getAnalogVRef: () => 3.3,
    getErrorFlags: () => {
      const flags = boot.realm.array([...boot.errorFlags]);
      boot.errorFlags.clear();
      return flags;
    },
    // Fragmentation and the parser's flags are not modelled, so these have nothing to change.
    setFlags: () => {},
    defrag: () => {},
    reboot: () => boot.powerDown(0),
    ...watchdog(boot),
  });
}

/** An automatic watchdog is kicked whenever the board is idle, so only a manual one can bite. */
function watchdog(boot: Boot): object {
  let timeoutMs: number | undefined;
  let timerId: number | undefined;
  const kickWatchdog = (): void => {
    boot.timers.remove(timerId);
    if (timeoutMs === undefined) return;
    timerId = boot.timers.addHardware(timeoutMs, () => boot.post(() => boot.powerDown(0)));
  };
  return {
    kickWatchdog,
    enableWatchdog: (timeoutS: number, isAutomatic = true) => {
      timeoutMs = isAutomatic ? undefined : timeoutS * 1000;
      kickWatchdog();
    },
  };
}
