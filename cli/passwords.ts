/** Where each password comes from: the environment, the data folder or the user. Never a flag. */
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { z } from "zod";
import type { Login } from "../toolchain/flash/console/platform.js";
import { InputError } from "../input/input-error.js";
import {
  type Credentials,
  issueCredentials,
  operatorCredentials,
} from "../gateway/data-folder/credentials.js";
import { CONSOLE_PASSWORD_NAME } from "../gateway/data-folder/names.js";
import { readOrCreateStored } from "../gateway/data-folder/stored-file.js";
import { gatewayLoginName } from "../gateway/outside/identity.js";
import { askHidden, canAsk } from "./questions.js";

/** Espruino's prompt takes no more than 20 characters. */
const CONSOLE_PASSWORD = /^[ -~]{1,20}$/;
const CONSOLE_PASSWORD_BYTES = 15;

export function loginFor(
  { username, data }: { username?: string; data: string },
  id: string,
  hasGateway: boolean,
): Login {
  if (username !== undefined) return { username, password: process.env.DRIFTLOCK_MQTT_PASSWORD };
  return hasGateway ? issueCredentials(data, id) : {};
}

/** A board with that id would be given the password with which the gateway sets every board's time. */
export function refuseGatewayLogin(ids: string[], prefix: string): void {
  const name = gatewayLoginName(prefix);
  if (!ids.includes(name)) return;
  throw new InputError(`"${name}" is the gateway's login. Choose another id.`);
}

export function operatorLogin(dataDir: string, prefix: string): Credentials {
  const login = operatorCredentials(dataDir, prefix);
  if (login !== undefined) return login;
  throw new InputError(
    `${dataDir} is no gateway's data folder. Give the --data folder that the gateway runs on.`,
  );
}

export async function wifiPasswordFor(ssid: string): Promise<string | undefined> {
  const given = process.env.DRIFTLOCK_WIFI_PASSWORD;
  if (given === undefined && !canAsk()) {
    throw new InputError(
      `Set DRIFTLOCK_WIFI_PASSWORD for "${ssid}". For an open network, set it to nothing.`,
    );
  }
  return (given ?? (await askHidden(`Wi-Fi password for "${ssid}": `))) || undefined;
}

export function consolePasswordFor(dataDir: string): () => string {
  const given = process.env.DRIFTLOCK_CONSOLE_PASSWORD;
  if (given && !CONSOLE_PASSWORD.test(given)) {
    throw new InputError("DRIFTLOCK_CONSOLE_PASSWORD is at most 20 ASCII characters.");
  }
  return () => given || storedConsolePassword(dataDir);
}

/** Apart from the logins, so that revoking one does not lock its board for good. */
function storedConsolePassword(dataDir: string): string {
  const schema = z.object({ password: z.string().regex(CONSOLE_PASSWORD) });
  const make = (): { password: string } => ({
    password: randomBytes(CONSOLE_PASSWORD_BYTES).toString("base64url"),
  });
  return readOrCreateStored(join(dataDir, CONSOLE_PASSWORD_NAME), schema, make).password;
}
