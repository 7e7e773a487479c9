/** The progress promise, for one boot's part in one group. It is judged each second. */
import { MEMBERS_MAX } from "../../../firmware/core/group/wire.js";
import type { Calm } from "../common/calm.js";
import type { Ledger } from "./ledger.js";

/** The promises are stated for this lease. A longer one adds its excess to each. */
export const LEASE_MS_DEFAULT = 10_000;
export const AFTER_FAULT_MS = 60_000;
const AFTER_CRASH_MS = 15_000;

/** A request or a command that has had no outcome. */
export interface Wait {
  kind: "request" | "command";
  name: string;
  sinceMs: number;
  /** When a logged request's time last started again. An eviction does not take that back. */
  restartedMs?: number;
}

export class GroupProgress {
  readonly waits = new Set<Wait>();

  constructor(
    private readonly ledger: Ledger,
    private readonly id: string,
  ) {}

  /** How long it has been since then, with no fault, and beyond what a long lease adds. */
  stuckMs(nowMs: number, calm: Calm, sinceMs: number): number {
    const excessMs = Math.max(this.ledger.leaseMsMax - LEASE_MS_DEFAULT, 0);
    return nowMs - Math.max(sinceMs, calm.sinceMs) - excessMs;
  }

  check(nowMs: number, calm: Calm): string | undefined {
    const stuckMs = (sinceMs: number): number => this.stuckMs(nowMs, calm, sinceMs);
    const isAfterCrash =
      calm.sinceMs > Math.max(calm.butForCrashesSinceMs + AFTER_FAULT_MS, 0) &&
      stuckMs(0) <= AFTER_FAULT_MS;
    for (const wait of this.waits) {
      if (stuckMs(wait.sinceMs) <= AFTER_CRASH_MS) continue;
      const queuedSinceMs = this.queuedSinceMs(wait);
      const subject = `a ${wait.kind} for ${wait.name} still waits`;
      // Only a request has the excuse of those ahead of it.
      if (wait.kind === "request") wait.restartedMs = queuedSinceMs ?? wait.restartedMs;
      const sinceMs = wait.restartedMs ?? wait.sinceMs;
      if (stuckMs(sinceMs) > AFTER_FAULT_MS) return `${subject} after 60 s without a fault`;
      if (isAfterCrash && queuedSinceMs !== undefined && stuckMs(queuedSinceMs) > AFTER_CRASH_MS) {
        return `${subject}, and nobody has been served within 15 s of a crash`;
      }
    }
    return undefined;
  }

  /** For a wait that the log knows of: since when it has stood there with nobody being served. */
  private queuedSinceMs({ kind, name, sinceMs }: Wait): number | undefined {
    const { ledger, id } = this;
    const isRequest = kind === "request";
    const queue = isRequest ? ledger.queueOf(name) : ledger.pendingFor(name);
    if (!queue.some((turn) => turn.id === id)) return undefined;
    return Math.max(sinceMs, isRequest ? ledger.locks.named(name).heldAtMs : ledger.horizonAtMs);
  }

  mayBeRefused(): boolean {
    return this.ledger.seated.size >= MEMBERS_MAX && !this.isSeated();
  }

  isSeated(): boolean {
    return [...this.ledger.seated].some((boot) => boot.split(" ")[0] === this.id);
  }
}
