/** When a run's faults last gave a group an excuse to wait. */
import type { Fault } from "../../scenario/types.js";

export interface Calm {
  sinceMs: number;
  /** The same, leaving out the moments at which boards lost power. */
  butForCrashesSinceMs: number;
}

export function calmAt(faults: readonly Fault[], nowMs: number): Calm {
  const calm = { sinceMs: 0, butForCrashesSinceMs: -Infinity };
  for (const fault of faults) {
    if (fault.atMs > nowMs || fault.kind === "gateway-slew") continue;
    const isPowerCut = ["crash", "reboot", "upgrade"].includes(fault.kind);
    const untilMs = isPowerCut ? fault.atMs : Math.min(endOf(fault), nowMs);
    calm.sinceMs = Math.max(calm.sinceMs, untilMs);
    if (!isPowerCut) calm.butForCrashesSinceMs = Math.max(calm.butForCrashesSinceMs, untilMs);
  }
  return calm;
}

function endOf(fault: Fault): number {
  if (fault.kind === "delay") return fault.atMs + fault.forMs + Math.max(fault.byMs, 0);
  // A sleeping board is gone at once, and a rate that lasts is the oscillator's own.
  if (fault.kind === "sleep" || (fault.kind === "drift" && fault.forMs === Infinity)) {
    return fault.atMs;
  }
  return fault.atMs + ("forMs" in fault ? fault.forMs : 0);
}
