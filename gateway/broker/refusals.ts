import type { Logger } from "pino";
import { Bucket } from "./allowance.js";
import type { DropCause } from "./connection.js";
import type { LoginRefusal } from "./sessions.js";

/** A limit that a client can meet and stay connected. */
export type Excess = "slowed" | "request-rate" | "event-rate" | "subscriptions";

export interface RefusalCounts {
  refusedLogins: number;
  drops: Partial<Record<DropCause, number>>;
  excesses?: Partial<Record<Excess, number>>;
}

interface Sender {
  login: string | null | undefined;
  address: string | undefined;
}

/** So that a flood fills neither the disk nor the log's queue, where it would push out real news. */
export const WARNING_RATE = { perSecond: 1, burst: 100 };
const EXCESS_WARNING_GAP_MS = 60_000;

/** Counts all that the broker turns away, and logs some of it. */
export class Refusals {
  readonly #counts: RefusalCounts;
  readonly #log: Logger;
  readonly #warnings = new Bucket(WARNING_RATE);
  readonly #warnedMs = new WeakMap<object, number>();
  #unlogged = 0;

  constructor(counts: RefusalCounts, log: Logger) {
    this.#counts = counts;
    this.#log = log;
  }

  login(sender: Sender, cause: LoginRefusal): void {
    this.#counts.refusedLogins += 1;
    this.#warn(sender, cause, "Refused a login");
  }

  drop(sender: Sender, cause: DropCause): void {
    const { drops } = this.#counts;
    drops[cause] = (drops[cause] ?? 0) + 1;
    this.#warn(sender, cause, "Dropped a connection");
  }

  excess(connection: { readonly sender: Sender }, cause: Excess): void {
    const excesses = (this.#counts.excesses ??= {});
    excesses[cause] = (excesses[cause] ?? 0) + 1;
    const nowMs = performance.now();
    if (nowMs - (this.#warnedMs.get(connection) ?? -Infinity) < EXCESS_WARNING_GAP_MS) return;
    this.#warnedMs.set(connection, nowMs);
    this.#warn(connection.sender, cause, "A client is past a limit");
  }

  #warn(sender: Sender, cause: string, message: string): void {
    if (!this.#warnings.take()) {
      this.#unlogged += 1;
      return;
    }
    this.#log.warn({ ...sender, cause, unlogged: this.#unlogged || undefined }, message);
    this.#unlogged = 0;
  }
}
