/** A broker's address, as a user writes it. Errors never repeat a password in it. */
import { InputError } from "./input-error.js";

export const DEFAULT_MQTT_PORT = 1883;
export const DEFAULT_TLS_PORT = 8883;

const BARE_ADDRESS = /^mqtts?:\/\/[^/?#]+\/?$/i;
const BOARD_ADDRESS = /^mqtt:\/\/[\w.-]+:/;
const THIS_MACHINE = /^mqtt:\/\/(localhost|127\.[\d.]+|0\.0\.0\.0):/;

/** Gives `mqtt://HOST:PORT` or `mqtts://HOST:PORT`. */
export function parseBrokerUrl(text: string): string {
  if (text.includes("@")) {
    throw new InputError("Give the broker's login by --username and DRIFTLOCK_MQTT_PASSWORD.");
  }
  const url = BARE_ADDRESS.test(text) ? URL.parse(text) : null;
  if (url === null || url.port === "0") {
    const shown = text.replace(/[?#].*/s, "...");
    throw new InputError(`"${shown}" is not a broker's address. Write mqtt://HOST:PORT.`);
  }
  const port = url.port || (url.protocol === "mqtts:" ? DEFAULT_TLS_PORT : DEFAULT_MQTT_PORT);
  return `${url.protocol}//${url.hostname}:${port}`;
}

/** The same, for the nodes of one cluster. */
export function parseClusterUrls(texts: string[]): string[] {
  if (texts.some((text) => /,\s*mqtts?:/i.test(text))) {
    throw new InputError("Give each address its own --broker.");
  }
  const urls = texts.map((text) => parseBrokerUrl(text).toLowerCase());
  const repeated = urls.find((url, at) => urls.indexOf(url) < at);
  if (repeated !== undefined) throw new InputError(`--broker names ${repeated} twice.`);
  if (new Set(urls.map((url) => new URL(url).protocol)).size === 1) return urls;
  throw new InputError(
    "--broker mixes mqtt:// and mqtts://, so the login would also travel unencrypted. Use one of them.",
  );
}

/** The same, for a board, which has neither TLS nor IPv6. */
export function parseBoardBrokerUrl(text: string): string {
  const broker = parseBrokerUrl(text);
  if (broker.startsWith("mqtts:")) throw new InputError("Boards do not use TLS. Write mqtt://.");
  if (BOARD_ADDRESS.test(broker)) return broker;
  throw new InputError(`A board cannot reach ${broker}. Write a host name or an IPv4 address.`);
}

/** On a board, such an address is the board itself. */
export function isThisMachine(broker: string): boolean {
  return THIS_MACHINE.test(broker);
}
