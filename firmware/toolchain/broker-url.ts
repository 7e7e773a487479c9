import { InputError } from "./input-error.js";

const DEFAULT_PORT = "1883";

/** The address as a board needs it: `mqtt://HOST:PORT`. Errors never repeat a password in it. */
export function parseBrokerUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (text.includes("@")) {
    throw new InputError("Give the broker's login by --username and DRIFTLOCK_MQTT_PASSWORD.");
  }
  if (url?.protocol === "mqtts:") throw new InputError("Boards do not use TLS. Write mqtt://.");
  const port = url?.port || DEFAULT_PORT;
  const isBare = url?.href.replace(/\/$/, "") === `mqtt://${url?.host}`;
  if (!url || !isBare || !/^[\w.-]+$/.test(url.hostname) || port === "0") {
    throw new InputError(
      `"${text}" is not a broker's address. Write mqtt://HOST:PORT, with a name or an IPv4 address.`,
    );
  }
  return `mqtt://${url.hostname}:${port}`;
}
