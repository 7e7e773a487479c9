import type { Logger } from "pino";
import type { Credentials, Logins } from "../credentials.js";
import type { Connection } from "./connection.js";

/** The connections that have logged in, by name. */
export class Sessions {
  readonly #byName = new Map<string, Map<string, Connection>>();
  readonly #logins: Logins;
  readonly #log: Logger;

  constructor(logins: Logins, log: Logger) {
    this.#logins = logins;
    this.#log = log;
  }

  /** False if the credentials are wrong. */
  open(connection: Connection, login: Credentials): boolean {
    if (!this.#accepts(login)) return false;
    connection.login = login;
    const byClientId = this.#byName.get(login.username) ?? new Map<string, Connection>();
    const earlier = byClientId.get(connection.client.id);
    if (earlier !== undefined) earlier.replaced = true;
    this.#byName.set(login.username, byClientId.set(connection.client.id, connection));
    return true;
  }

  close({ login, client, replaced }: Connection): void {
    if (login === undefined || replaced) return;
    const byClientId = this.#byName.get(login.username);
    byClientId?.delete(client.id);
    if (byClientId?.size === 0) this.#byName.delete(login.username);
  }

  /** Drops connections whose password no longer holds. With no name, it checks them all. */
  recheck(name: string | undefined): void {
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
