import type { Logger } from "pino";
import { Bucket } from "./allowance.js";
import type { DropCause } from "./connection.js";
import type { LoginRefusal } from "./roster.js";

/** A limit that a client can meet and stay connected. */
export type Excess =
  | "slowed"
  | "request-rate"
  | "event-rate"
  | "subscriptions"
  | "sessions"
  | "waiting-for-login"
  | "waiting-from-login"
  | "waiting-in-all";

/** Why a message will never reach a session. */
export type Discard =
  | "expired"
  | "session-expired"
  | "session-replaced"
  | "clean-login"
  | "revoked"
  | "waiting-full"
  | "retained-full";

export interface RefusalCounts {
  refusedLogins: number;
  drops: Partial<Record<DropCause, number>>;
  excesses?: Partial<Record<Excess, number>>;
  discards?: Partial<Record<Discard, number>>;
  endedSessions?: Partial<Record<Discard, number>>;
}

interface Sender {
  login: string | null | undefined;
  address: string | undefined;
}

/** So that a flood fills neither the disk nor the log's queue, where it would push out real news. */
export const WARNING_RATE = { perSecond: 1, burst: 100 };
const EXCESS_WARNING_GAP_MS = 60_000;
const HELD = "No room to keep a message for this login, so its publisher is not acknowledged";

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
    const isHeld = cause.startsWith("waiting-");
    this.#warn(connection.sender, cause, isHeld ? HELD : "A client is past a limit");
  }

  discard(sender: Sender, cause: Discard, count: number, message = "Discarded messages"): void {
    const discards = (this.#counts.discards ??= {});
    discards[cause] = (discards[cause] ?? 0) + count;
    this.#warn(sender, cause, message, count);
  }

  endSession(sender: Sender, cause: Discard, waitingCount: number): void {
    const ended = (this.#counts.endedSessions ??= {});
    ended[cause] = (ended[cause] ?? 0) + 1;
    // A client that asks for a clean session, and loses nothing by it, is no news.
    if (waitingCount > 0 || cause !== "clean-login") {
      this.discard(sender, cause, waitingCount, "Ended a kept session");
    }
  }

  #warn(sender: Sender, cause: string, message: string, messages?: number): void {
    if (!this.#warnings.take()) {
      this.#unlogged += 1;
      return;
    }
    this.#log.warn({ ...sender, cause, messages, unlogged: this.#unlogged || undefined }, message);
    this.#unlogged = 0;
  }
}
