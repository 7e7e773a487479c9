import type { Logins } from "../data-folder/credentials.js";
import type { Discard, StoreContext } from "./context.js";
import { FilterIndex } from "./filter-index.js";
import type { Qos } from "./message.js";
import type { Rows, Stored } from "./rows.js";
import { Session } from "./session.js";
import type { WaitingStore } from "./waiting.js";

/** A session's last use is written only once this share of its life has passed, to spare the disk. */
const SEEN_STEP = 1 / 100;

/** Every session, and who is subscribed to what. */
export class Sessions {
  keptCount = 0;
  readonly #context: StoreContext;
  readonly #logins: Logins;
  readonly #waiting: WaitingStore;
  readonly #byId = new Map<string, Session>();
  /** The longest unused comes first. */
  readonly #keptByLogin = new Map<string, Set<Session>>();
  readonly #byFilter = new Map<string, Set<Session>>();
  readonly #index = new FilterIndex();
  readonly #savedSeenMs = new WeakMap<Session, number>();

  constructor(context: StoreContext, logins: Logins, waiting: WaitingStore) {
    this.#context = context;
    this.#logins = logins;
    this.#waiting = waiting;
  }

  get(id: string): Session | undefined {
    return this.#byId.get(id);
  }

  open(
    holder: object,
    login: string,
    id: string,
    isKept: boolean,
  ): { session: Session; isPresent: boolean } {
    let issue = isKept ? this.#issueOf(login) : undefined;
    let session = this.#byId.get(id);
    const isPresent = issue !== undefined && session?.issue === issue;
    if (session === undefined || !isPresent) {
      if (session !== undefined) this.#end(session, isKept ? "revoked" : "clean-login");
      if (issue !== undefined && !this.#makeRoom(login)) issue = undefined;
      session = this.#add(new Session(id, login, issue));
    }
    session.holder = holder;
    session.outgoing = undefined;
    this.#see(session);
    return { session, isPresent };
  }

  close(holder: object, session: Session): void {
    if (session.holder !== holder) return;
    session.holder = session.outgoing = session.fullSinceMs = undefined;
    if (session.isKept) this.#see(session);
    else this.#end(session, "clean-login");
  }

  subscribe(session: Session, filter: string, qos: Qos): void {
    if (session.filters.get(filter) === qos) return;
    this.#link(session, filter, qos);
    this.#save(session);
  }

  unsubscribe(session: Session, filter: string): void {
    if (!session.filters.has(filter)) return;
    this.#unlink(session, filter);
    this.#save(session);
  }

  /** Each once, with the highest QoS of its filters that match. */
  subscribersOf(topic: string): Map<Session, Qos> {
    const subscribers = new Map<Session, Qos>();
    for (const filter of this.#index.match(topic)) {
      for (const session of this.#byFilter.get(filter) ?? []) {
        subscribers.set(session, subscribers.get(session) || (session.filters.get(filter) ?? 0));
      }
    }
    return subscribers;
  }

  /** Ends the kept sessions of a revoked login. With no name, it checks them all. */
  recheck(name: string | undefined): void {
    for (const login of name === undefined ? [...this.#keptByLogin.keys()] : [name]) {
      const kept = this.#keptByLogin.get(login);
      if (kept === undefined) continue;
      let issue: string | undefined;
      try {
        issue = this.#logins.issueOf(login);
      } catch {
        // A damaged file is no revocation. The log names it when the login is next tried.
        continue;
      }
      for (const session of kept) if (session.issue !== issue) this.#end(session, "revoked");
    }
  }

  expire(): void {
    const { journal, limits } = this.#context;
    const nowMs = journal.uptimeMs();
    for (const session of this.#byId.values()) {
      const unseenMs = nowMs - session.seenMs;
      if (session.holder === undefined) {
        if (unseenMs > limits.absenceMsMax) this.#end(session, "session-expired");
      } else if (session.isKept && unseenMs > limits.absenceMsMax * SEEN_STEP) {
        this.#see(session);
      }
    }
  }

  /** A session that began before the file could be opened stands in for the stored one. */
  restore(rows: Stored["session"], earlierMs: number): void {
    for (const session of this.#byId.values()) session.seenMs += earlierMs;
    for (const [id, row] of [...rows].sort(([, a], [, b]) => a.seenMs - b.seenMs)) {
      const begun = this.#byId.get(id);
      if (begun !== undefined) {
        if (!begun.isKept) this.#context.journal.remove("session", id);
        continue;
      }
      const session = this.#add(new Session(id, row.login, row.issue));
      session.seenMs = row.seenMs;
      this.#savedSeenMs.set(session, row.seenMs);
      for (const [filter, qos] of row.filters) this.#link(session, filter, qos);
    }
  }

  #issueOf(login: string): string | undefined {
    try {
      return this.#logins.issueOf(login);
    } catch {
      return undefined;
    }
  }

  /** A login makes room only among its own. With none, it is still served, but as a clean session. */
  #makeRoom(login: string): boolean {
    const { limits, refusals } = this.#context;
    const own = this.#keptByLogin.get(login) ?? new Set();
    if (own.size < limits.sessionsPerLoginMax && this.keptCount < limits.sessionsMax) return true;
    const unused = [...own].find(({ holder }) => holder === undefined);
    if (unused !== undefined) this.#end(unused, "session-replaced");
    else refusals.excess({ sender: { login, address: undefined } }, "sessions");
    return unused !== undefined;
  }

  #add(session: Session): Session {
    const { id, login, isKept } = session;
    this.#byId.set(id, session);
    if (!isKept) return session;
    this.keptCount += 1;
    this.#keptByLogin.set(login, (this.#keptByLogin.get(login) ?? new Set<Session>()).add(session));
    return session;
  }

  #end(session: Session, cause: Discard): void {
    const { id, login } = session;
    session.holder = session.outgoing = undefined;
    this.#byId.delete(id);
    for (const filter of session.filters.keys()) this.#unlink(session, filter);
    const own = this.#keptByLogin.get(login);
    if (!own?.delete(session)) return;
    if (own.size === 0) this.#keptByLogin.delete(login);
    this.keptCount -= 1;
    this.#context.refusals.endSession(session.sender, cause, session.waiting.size);
    this.#waiting.clear(session);
    this.#context.journal.remove("session", id);
  }

  #see(session: Session): void {
    const { journal, limits } = this.#context;
    session.seenMs = journal.uptimeMs();
    const own = this.#keptByLogin.get(session.login);
    if (own?.delete(session)) own.add(session);
    const unsavedMs = session.seenMs - (this.#savedSeenMs.get(session) ?? -Infinity);
    if (unsavedMs > limits.absenceMsMax * SEEN_STEP) this.#save(session);
  }

  #save(session: Session): void {
    const { id, login, issue, filters } = session;
    if (issue === undefined) return;
    this.#savedSeenMs.set(session, session.seenMs);
    const read = (): Rows["session"] => ({
      login,
      issue,
      seenMs: session.seenMs,
      filters: [...filters],
    });
    this.#context.journal.put("session", id, read);
    this.#context.journal.hurry();
  }

  #link(session: Session, filter: string, qos: Qos): void {
    session.filters.set(filter, qos);
    const subscribers = this.#byFilter.get(filter) ?? new Set<Session>();
    if (subscribers.size === 0) this.#index.add(filter);
    this.#byFilter.set(filter, subscribers.add(session));
  }

  #unlink(session: Session, filter: string): void {
    session.filters.delete(filter);
    const subscribers = this.#byFilter.get(filter);
    if (!subscribers?.delete(session) || subscribers.size > 0) return;
    this.#byFilter.delete(filter);
    this.#index.remove(filter);
  }
}
