/**
 * A password is derived from the gateway's secret and a salt kept in one file per name. Commands
 * and a running gateway share nothing but these files, so a change takes effect at once.
 */
import { createHash, createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { chmodSync, existsSync, type FSWatcher, readdirSync, statSync, watch } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { BOARD_ID_RULE } from "../../firmware/core/limits.js";
import { operatorNameOf } from "../services/broker-rules/topic-rules.js";
import { isBoardId } from "../services/messages.js";
import { HTTP_TOKEN_NAME, LOGINS_NAME, SECRET_NAME } from "./names.js";
import {
  createStored,
  DamageError,
  makeFolder,
  readOrCreateStored,
  readStored,
  removeStored,
} from "./stored-file.js";

export interface Credentials {
  username: string;
  password: string;
}

const KEY = z.string().regex(/^[0-9a-f]{64}$/);
const SECRET_FILE = z.object({ secret: KEY });
const TOKEN_FILE = z.object({ token: KEY });
const LOGIN_FILE = z.object({ name: z.string(), salt: KEY });
const LOGIN_FILE_NAME = /^([0-9a-f]+)\.json$/;
/** 128 bits: out of reach of guessing, and small in a board's memory. */
const PASSWORD_HEX_DIGITS = 32;

/** The same until the name is revoked. Makes the data folder and the secret if need be. */
export function issueCredentials(dataDir: string, name: string): Credentials {
  const path = loginPath(dataDir, name);
  const secret = loadSecret(dataDir);
  const { salt } = readOrCreateStored(path, LOGIN_FILE, () => ({ name, salt: randomKey() }));
  return { username: name, password: derivePassword(secret, name, salt) };
}

/** Undefined unless they have been issued. */
export function findCredentials(dataDir: string, name: string): Credentials | undefined {
  return readStored(loginPath(dataDir, name), LOGIN_FILE) && issueCredentials(dataDir, name);
}

/** It follows from the secret alone, so it is never issued. Undefined if the folder has none. */
export function operatorCredentials(dataDir: string, prefix: string): Credentials | undefined {
  const stored = readStored(join(dataDir, SECRET_NAME), SECRET_FILE);
  return stored && deriveOperator(stored.secret, prefix);
}

/**
 * What signs a board's updates, in hex. No password tells anything of it. It ends with the board's
 * login, so a lost board's key is of no use against its replacement. Undefined if there is no login.
 */
export function findUpdateKey(dataDir: string, id: string): string | undefined {
  const stored = readStored(join(dataDir, SECRET_NAME), SECRET_FILE);
  const login = readStored(loginPath(dataDir, id), LOGIN_FILE);
  // No login's name starts with a bracket, so this is nobody's password.
  return stored && login && derivePassword(stored.secret, `[update]${id}`, login.salt);
}

/** Issues the board's login if need be, also where the board is to use another. */
export function issueUpdateKey(dataDir: string, id: string): string {
  issueCredentials(dataDir, id);
  return findUpdateKey(dataDir, id) as string;
}

/** False if the name has no credentials. Issuing it again gives a new password. */
export function revokeCredentials(dataDir: string, name: string): boolean {
  return removeStored(loginPath(dataDir, name));
}

/** Puts one folder's sound logins over another's. Returns the names that only the other has. */
export function copyLogins(fromDir: string, toDir: string): string[] {
  const othersNames = new Set(loginNames(toDir));
  for (const name of loginNames(fromDir)) {
    othersNames.delete(name);
    try {
      const login = readStored(loginPath(fromDir, name), LOGIN_FILE);
      if (login === undefined) continue;
      removeStored(loginPath(toDir, name));
      createStored(loginPath(toDir, name), login);
    } catch (error) {
      if (!(error instanceof DamageError)) throw error;
    }
  }
  return [...othersNames];
}

export function httpTokenPath(dataDir: string): string {
  return join(dataDir, HTTP_TOKEN_NAME);
}

export function loadHttpToken(dataDir: string): string {
  const make = (): { token: string } => ({ token: randomKey() });
  return loadPrivately(httpTokenPath(dataDir), TOKEN_FILE, make).token;
}

/**
 * Shows that whoever asks for this reset can read the secret, which no login and no holder of the
 * HTTP token can. It tells nothing of the secret. Undefined if the folder has none.
 */
export function resetProof(
  dataDir: string,
  challenge: string,
  group: string,
  name: string,
): string | undefined {
  const stored = readStored(join(dataDir, SECRET_NAME), SECRET_FILE);
  // No login's name starts with a bracket, so this is nobody's password.
  const claim = JSON.stringify(["reset", challenge, group, name]);
  return stored && createHmac("sha256", stored.secret).update(claim).digest("hex");
}

/** Takes the same time wherever the two differ. */
export function isSameSecret(offered: string, expected: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(offered), digest(expected));
}

/** A running gateway's view of the credentials. */
export class Logins {
  readonly #dataDir: string;
  readonly #secret: string;
  readonly #operator: Credentials;

  constructor(dataDir: string, prefix: string) {
    this.#dataDir = dataDir;
    this.#secret = loadSecret(dataDir);
    this.#operator = deriveOperator(this.#secret, prefix);
    makeFolder(loginsFolder(dataDir));
  }

  has(name: string): boolean {
    if (name === this.#operator.username) return true;
    return isBoardId(name) && existsSync(loginPath(this.#dataDir, name));
  }

  /** It differs each time that the name is issued, and is undefined while revoked. It throws as `accepts` does. */
  issueOf(name: string): string | undefined {
    // So the operator keeps no session, and no console line waits on the disk.
    if (name === this.#operator.username) return undefined;
    const login = readStored(loginPath(this.#dataDir, name), LOGIN_FILE);
    return login && createHash("sha256").update(login.salt).digest("base64url");
  }

  /** Throws if the name's file is damaged. */
  accepts({ username, password }: Credentials): boolean {
    const operator = this.#operator;
    if (username === operator.username) return isSameSecret(password, operator.password);
    if (!isBoardId(username)) return false;
    const login = readStored(loginPath(this.#dataDir, username), LOGIN_FILE);
    if (login === undefined) return false;
    return isSameSecret(password, derivePassword(this.#secret, username, login.salt));
  }

  /** Reports each name that is issued or revoked; undefined if the system cannot say which. */
  watch(onChange: (name: string | undefined) => void): FSWatcher {
    return watch(loginsFolder(this.#dataDir), (_event, fileName) => {
      if (fileName === null) return onChange(undefined);
      const name = loginNameOf(fileName);
      if (name !== undefined) onChange(name);
    });
  }
}

function loadSecret(dataDir: string): string {
  const path = join(dataDir, SECRET_NAME);
  return loadPrivately(path, SECRET_FILE, () => ({ secret: randomKey() })).secret;
}

/** A copy from a backup often comes back readable by everyone. */
const loadPrivately: typeof readOrCreateStored = (path, schema, make) => {
  const content = readOrCreateStored(path, schema, make);
  if (statSync(path).mode % 0o100 !== 0) chmodSync(path, 0o600);
  return content;
};

function loginsFolder(dataDir: string): string {
  return join(dataDir, LOGINS_NAME);
}

function loginNames(dataDir: string): string[] {
  const fileNames = existsSync(loginsFolder(dataDir)) ? readdirSync(loginsFolder(dataDir)) : [];
  return fileNames.flatMap((fileName) => loginNameOf(fileName) ?? []).filter(isBoardId);
}

function loginNameOf(fileName: string): string | undefined {
  const hexName = LOGIN_FILE_NAME.exec(fileName)?.[1];
  return hexName && Buffer.from(hexName, "hex").toString();
}

function loginPath(dataDir: string, name: string): string {
  if (!isBoardId(name)) throw new RangeError(`The name "${name}" is not ${BOARD_ID_RULE}`);
  // In hex, since some file systems take "Lamp" and "lamp" for one name.
  return join(loginsFolder(dataDir), `${Buffer.from(name).toString("hex")}.json`);
}

function deriveOperator(secret: string, prefix: string): Credentials {
  const username = operatorNameOf(prefix);
  return { username, password: derivePassword(secret, username, "") };
}

function derivePassword(secret: string, name: string, salt: string): string {
  const digest = createHmac("sha256", secret).update(`${name}/${salt}`).digest("hex");
  return digest.slice(0, PASSWORD_HEX_DIGITS);
}

function randomKey(): string {
  return randomBytes(32).toString("hex");
}
