/** The progress promise, for one boot's part in one group. It is judged each second. */
import { MEMBERS_MAX } from "../../../firmware/core/group/wire.js";
import type { Calm } from "../common/calm.js";
import type { ReplicaCheck } from "./history.js";
import type { Ledger } from "./ledger.js";

/** The promises are stated for this lease. A longer one adds its excess to each. */
export const LEASE_MS_DEFAULT = 10_000;
const AFTER_FAULT_MS = 60_000;
const AFTER_CRASH_MS = 15_000;

/** A request or a command that has had no outcome. */
export interface Wait {
  kind: "request" | "command";
  name: string;
  sinceMs: number;
}

export class GroupProgress {
  readonly waits = new Set<Wait>();
  /** When each replica last moved, or had nothing to apply. */
  private readonly replicas = new Map<ReplicaCheck, { position: number; sinceMs: number }>();

  constructor(
    private readonly ledger: Ledger,
    private readonly id: string,
  ) {}

  follow(replica: ReplicaCheck, nowMs: number): void {
    this.replicas.set(replica, { position: 0, sinceMs: nowMs });
  }

  /** A closed board reads no more. What it was waiting for must still fail. */
  closed(): void {
    this.replicas.clear();
  }

  check(nowMs: number, calm: Calm): string | undefined {
    const { ledger } = this;
    const excessMs = Math.max(ledger.leaseMsMax - LEASE_MS_DEFAULT, 0);
    const stuckMs = (sinceMs: number): number => nowMs - Math.max(sinceMs, calm.sinceMs) - excessMs;
    const isAfterCrash =
      calm.sinceMs > Math.max(calm.butForCrashesSinceMs + AFTER_FAULT_MS, 0) &&
      stuckMs(0) <= AFTER_FAULT_MS;
    for (const wait of this.waits) {
      if (stuckMs(wait.sinceMs) <= AFTER_CRASH_MS) continue;
      const queuedSinceMs = this.queuedSinceMs(wait);
      const subject = `a ${wait.kind} for ${wait.name} still waits`;
      // Only a request has the excuse of those ahead of it.
      const sinceMs = (wait.kind === "request" ? queuedSinceMs : undefined) ?? wait.sinceMs;
      if (stuckMs(sinceMs) > AFTER_FAULT_MS) return `${subject} after 60 s without a fault`;
      if (isAfterCrash && queuedSinceMs !== undefined && stuckMs(queuedSinceMs) > AFTER_CRASH_MS) {
        return `${subject}, and nobody has been served within 15 s of a crash`;
      }
    }
    for (const [{ name, position, history }, last] of this.replicas) {
      const isExcused = position >= history.length || this.mayBeRefused();
      if (isExcused || position > last.position) Object.assign(last, { position, sinceMs: nowMs });
      if (stuckMs(last.sinceMs) > AFTER_FAULT_MS) {
        return `${name} is still at command ${position} of ${history.length} after 60 s without a fault`;
      }
    }
    return undefined;
  }

  /** For a wait that the log knows of: since when it has stood there with nobody being served. */
  private queuedSinceMs({ kind, name, sinceMs }: Wait): number | undefined {
    const { ledger, id } = this;
    const isRequest = kind === "request";
    const queue = isRequest ? ledger.queueOf(name) : ledger.history(name).unsettled;
    if (!queue.some((turn) => turn.id === id)) return undefined;
    return Math.max(sinceMs, isRequest ? ledger.locks.named(name).heldAtMs : ledger.horizonAtMs);
  }

  private mayBeRefused(): boolean {
    const ids = [...this.ledger.seated].map((boot) => boot.split(" ")[0]);
    return ids.length >= MEMBERS_MAX && !ids.includes(this.id);
  }
}
