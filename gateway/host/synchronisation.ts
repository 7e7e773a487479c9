/**
 * What the host's time daemon says of the wall clock, through the kernel.
 *
 * - chrony writes its root distance plus the offset that it has yet to slew. Without `rtcsync` it
 *   leaves `STA_UNSYNC` set, so that flag alone means nothing.
 * - ntpd writes its root distance, which includes the offset. As they start, some versions
 *   write 16 µs, meant as 16 s, for both errors.
 * - systemd-timesyncd writes 0 for both errors, even with 400 ms to slew. That is no bound.
 */
import { type KernelTime, kernelTime } from "./kernel-time.js";

export interface HostSynchronisation {
  /** Whether a daemon has lately heard from a time server. Null where the host cannot say. */
  synchronised: boolean | null;
  /** The furthest that the wall clock is from UTC. Null unless the daemon states it. */
  errorMs: number | null;
  /** The second that today gains or loses at midnight, UTC. */
  leapSecond?: 1 | -1;
}

/** Where the kernel's errors start at boot and after a step, and where they stop growing. */
const UNSYNCHRONISED_US = 16_000_000;
const GROWTH_US_PER_SECOND = 500;
const NTPD_STARTING_US = 16;
const STA_PLL = 0x1;
const STA_INS = 0x10;
const STA_DEL = 0x20;

/** One system call, so ask whenever the answer is needed. */
export function readHostSynchronisation(): HostSynchronisation {
  return synchronisationOf(kernelTime.read());
}

export function synchronisationOf(kernel: KernelTime | undefined): HostSynchronisation {
  if (kernel === undefined) return { synchronised: null, errorMs: null };
  const synchronised = kernel.maxErrorUs < UNSYNCHRONISED_US && !isNtpdStarting(kernel);
  // The kernel's figure grows only as each second ends.
  const errorMs = (kernel.maxErrorUs + GROWTH_US_PER_SECOND) / 1000;
  return {
    synchronised,
    errorMs: synchronised && statesError(kernel) ? errorMs : null,
    leapSecond: leapSecondOf(kernel),
  };
}

function leapSecondOf({ status }: KernelTime): 1 | -1 | undefined {
  if ((status & STA_INS) !== 0) return 1;
  return (status & STA_DEL) !== 0 ? -1 : undefined;
}

function isNtpdStarting({ status, maxErrorUs, estimatedErrorUs }: KernelTime): boolean {
  return (
    (status & STA_PLL) !== 0 &&
    estimatedErrorUs === NTPD_STARTING_US &&
    maxErrorUs % GROWTH_US_PER_SECOND === NTPD_STARTING_US
  );
}

function statesError({ maxErrorUs, estimatedErrorUs }: KernelTime): boolean {
  const grewFromZero = maxErrorUs % GROWTH_US_PER_SECOND === 0;
  return estimatedErrorUs <= maxErrorUs && !(grewFromZero && estimatedErrorUs === 0);
}
