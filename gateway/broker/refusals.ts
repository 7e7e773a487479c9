import type { Logger } from "pino";
import type { Discard, NoRoom, Reporter } from "../delivery/context.js";
import { Bucket } from "./allowance.js";
import type { DropCause } from "./connection.js";
import type { LoginRefusal } from "./roster.js";

/** A limit that a client can meet and stay connected. */
export type Excess = "slowed" | "request-rate" | "event-rate" | "subscriptions" | NoRoom;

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

/** A connection or a session. */
interface Client {
  readonly sender: Sender;
}

/** So that a flood fills neither the disk nor the log's queue, where it would push out real news. */
export const WARNING_RATE = { perSecond: 1, burst: 100 };
const EXCESS_WARNING_GAP_MS = 60_000;
const HELD = "No room to keep a message for this login, so its publisher is not acknowledged";

/** Counts all that the broker turns away, and logs some of it. */
export class Refusals implements Reporter {
  readonly #counts: RefusalCounts;
  readonly #log: Logger;
  readonly #warnings = new Bucket(WARNING_RATE);
  readonly #warnedMs = new WeakMap<Client, Partial<Record<string, number>>>();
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
    add(this.#counts.drops, cause, 1);
    this.#warn(sender, cause, "Dropped a connection");
  }

  excess(client: Client, cause: Excess): void {
    add((this.#counts.excesses ??= {}), cause, 1);
    const message = cause.startsWith("waiting-") ? HELD : "A client is past a limit";
    if (this.#isNews(client, cause)) this.#warn(client.sender, cause, message);
  }

  discard(client: Client, cause: Discard, count: number): void {
    add((this.#counts.discards ??= {}), cause, count);
    if (this.#isNews(client, cause)) this.#warn(client.sender, cause, "Discarded messages", count);
  }

  endSession(sender: Sender, cause: Discard, waitingCount: number): void {
    add((this.#counts.endedSessions ??= {}), cause, 1);
    if (waitingCount > 0) add((this.#counts.discards ??= {}), cause, waitingCount);
    // A client that asks for a clean session, and loses nothing by it, is no news.
    else if (cause === "clean-login") return;
    this.#warn(sender, cause, "Ended a kept session", waitingCount);
  }

  #isNews(client: Client, cause: string): boolean {
    const warnedMs = this.#warnedMs.get(client) ?? {};
    const nowMs = performance.now();
    if (nowMs - (warnedMs[cause] ?? -Infinity) < EXCESS_WARNING_GAP_MS) return false;
    this.#warnedMs.set(client, { ...warnedMs, [cause]: nowMs });
    return true;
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

function add(counts: Partial<Record<string, number>>, cause: string, count: number): void {
  counts[cause] = (counts[cause] ?? 0) + count;
}
