/**
 * What the host's time daemon says of the wall clock, through the kernel.
 *
 * - chrony writes its root distance plus the offset that it has yet to slew. Without `rtcsync` it
 *   leaves `STA_UNSYNC` set, so that flag alone means nothing.
 * - ntpd writes its root distance, which includes the offset. As it starts it writes 16 µs, meant
 *   as 16 s, for both errors.
 * - systemd-timesyncd writes 0 for both errors, even with 400 ms to slew. That is no bound.
 */
import { type KernelTime, readKernelTime } from "./kernel-time.js";

export interface HostSynchronisation {
  /** Whether a daemon has lately heard from a time server. Null where the host cannot say. */
  synchronised: boolean | null;
  /** The furthest that the wall clock is from UTC. Null unless the daemon states it. */
  errorMs: number | null;
}

/** Where the kernel's errors start at boot and after a step, and where they stop growing. */
const UNSYNCHRONISED_US = 16_000_000;
const GROWTH_US_PER_SECOND = 500;
const NTPD_STARTING_US = 16;
const STA_PLL = 0x1;

/** One system call, so ask whenever the answer is needed. */
export function readHostSynchronisation(): HostSynchronisation {
  return synchronisationOf(readKernelTime());
}

export function synchronisationOf(kernel: KernelTime | undefined): HostSynchronisation {
  if (kernel === undefined) return { synchronised: null, errorMs: null };
  const synchronised = kernel.maxErrorUs < UNSYNCHRONISED_US && !isNtpdStarting(kernel);
  // The kernel's figure grows only as each second ends.
  const errorMs = (kernel.maxErrorUs + GROWTH_US_PER_SECOND) / 1000;
  return { synchronised, errorMs: synchronised && statesError(kernel) ? errorMs : null };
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
