/** What each time daemon leaves in the kernel. No test may set this machine's own. */
import { onTestFinished, vi } from "vitest";
import { type KernelTime, kernelTime } from "../../../gateway/host/kernel-time.js";

export const [PLL, INSERT, DELETE, UNSYNC, NANO] = [0x1, 0x10, 0x20, 0x40, 0x2000];

export const kernel = (status: number, maxErrorUs: number, estimatedErrorUs: number) => ({
  status,
  maxErrorUs,
  estimatedErrorUs,
});

export const NO_DAEMON = kernel(UNSYNC, 16e6, 16e6);
export const CHRONY = kernel(0, 11_500, 310);
export const TIMESYNCD = kernel(PLL | NANO, 1500, 0);

/** Returns the way to change it. */
export function pretendKernel(state: KernelTime) {
  const spy = vi.spyOn(kernelTime, "read").mockReturnValue(state);
  onTestFinished(() => spy.mockRestore());
  return (next: KernelTime) => void spy.mockReturnValue(next);
}
