import type { Logger } from "pino";
import type { Credentials, Logins } from "../data-folder/credentials.js";
import { type Allowance, fullAllowance } from "./allowance.js";
import type { Connection } from "./connection.js";
import type { BrokerLimits } from "../services/broker-rules/limits.js";

export type LoginRefusal =
  "wrong-credentials" | "forbidden-will" | "login-rate" | "login-connections";

/** The connections that are still to log in, and by name those that have. */
export class Roster {
  readonly #byName = new Map<string, Map<string, Connection>>();
  /** Oldest first. */
  readonly #pending = new Set<Connection>();
  /** Only for names that have logged in, and until they are revoked. */
  readonly #allowances = new Map<string, Allowance>();
  readonly #logins: Logins;
  readonly #limits: BrokerLimits;
  readonly #log: Logger;

  constructor(logins: Logins, limits: BrokerLimits, log: Logger) {
    this.#limits = limits;
    this.#logins = logins;
    this.#log = log;
  }

  expect(connection: Connection): void {
    if (this.#pending.add(connection).size <= this.#limits.pendingLoginsMax) return;
    const [oldest] = this.#pending;
    this.#pending.delete(oldest);
    oldest.drop("too-many-pending");
  }

  /** Returns the cause if it is refused. */
  open(connection: Connection, login: Credentials): LoginRefusal | undefined {
    if (!this.#accepts(login)) return "wrong-credentials";
    const allowance = this.#allowances.get(login.username) ?? fullAllowance(this.#limits);
    this.#allowances.set(login.username, allowance);
    if (!allowance.logins.take()) return "login-rate";
    const byClientId = this.#byName.get(login.username) ?? new Map<string, Connection>();
    const earlier = byClientId.get(connection.client.id);
    if (earlier !== undefined) earlier.replaced = true;
    else if (byClientId.size >= this.#limits.connectionsPerLoginMax) return "login-connections";
    connection.login = login;
    connection.allowance = allowance;
    this.#pending.delete(connection);
    this.#byName.set(login.username, byClientId.set(connection.client.id, connection));
    return undefined;
  }

  find(name: string, clientId: string): Connection | undefined {
    return this.#byName.get(name)?.get(clientId);
  }

  /** Null for a name that was never issued, which may be a password in the wrong field. */
  nameForLog(name: string): string | null {
    return this.#logins.has(name) ? name : null;
  }

  close(connection: Connection): void {
    const { login, client, replaced } = connection;
    this.#pending.delete(connection);
    if (login === undefined || replaced) return;
    const byClientId = this.#byName.get(login.username);
    byClientId?.delete(client.id);
    if (byClientId?.size === 0) this.#byName.delete(login.username);
  }

  /** Drops connections whose password no longer holds. With no name, it checks them all. */
  recheck(name: string | undefined): void {
    if (name !== undefined && !this.#logins.has(name)) this.#allowances.delete(name);
    const groups = name === undefined ? [...this.#byName.values()] : [this.#byName.get(name)];
    for (const connection of groups.flatMap((group) => [...(group?.values() ?? [])])) {
      if (connection.login === undefined || this.#accepts(connection.login)) continue;
      connection.revoked = true;
      connection.drop("revoked");
    }
  }

  #accepts(login: Credentials): boolean {
    try {
      return this.#logins.accepts(login);
    } catch (err) {
      this.#log.error({ err }, "A login cannot be checked");
      return false;
    }
  }
}
