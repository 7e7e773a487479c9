/** The host's clock that no time daemon slews. The gateway counts on it too. */
import koffi from "koffi";

export const CLOCK_MONOTONIC = 1;
export const CLOCK_MONOTONIC_RAW = 4;
export const CLOCK_BOOTTIME = 7;

const clockGettime =
  process.platform === "linux"
    ? koffi.load("libc.so.6").func("int clock_gettime(int, void *)")
    : undefined;
/** A `struct timespec`: seconds and nanoseconds. */
const timespec = koffi.sizeof("long") === 8 ? new BigInt64Array(2) : new Int32Array(2);

export function readLinuxClockMs(clockId: number): number {
  if (clockGettime?.(clockId, timespec) !== 0) {
    throw new Error(`driftlock: this host cannot read its clock number ${clockId}`);
  }
  return Number(timespec[0]) * 1000 + Number(timespec[1]) / 1e6;
}

export const hostRawClock = {
  /** Only on Linux does a daemon slew `performance.now()`. */
  nowMs: (): number => (clockGettime ? readLinuxClockMs(CLOCK_MONOTONIC_RAW) : performance.now()),
};
