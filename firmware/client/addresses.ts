/** The `broker` setting: one address, or those of one cluster. No error repeats it, for its login. */

/** mqtt.js changes only the host and the port from one connection to the next. */
const SHARED_PARTS = [
  ["scheme", ["protocol"]],
  ["login", ["username", "password"]],
  ["path", ["pathname", "search"]],
] as const;
const DEFAULT_PORTS: Record<string, number> = {
  "mqtt:": 1883,
  "mqtts:": 8883,
  "ws:": 80,
  "wss:": 443,
};

export interface Address {
  host: string;
  port: number;
  /** With no login, and so fit to print. */
  name: string;
}

export function parseAddresses(texts: string[], schemes: string[]): Address[] {
  if (texts.length === 0) throw new TypeError("driftlock: broker cannot be an empty list");
  const urls = texts.map((text) => {
    const url = URL.canParse(text) ? new URL(text) : undefined;
    if (url?.hostname && schemes.includes(url.protocol.slice(0, -1))) return url;
    const starts = schemes.map((scheme) => `${scheme}://HOST`).join(" or ");
    throw new TypeError(`driftlock: broker must start with ${starts}`);
  });
  for (const [part, keys] of SHARED_PARTS) {
    const partOf = (url: URL): string => keys.map((key) => url[key].replace(/^\/$/, "")).join();
    if (new Set(urls.map(partOf)).size > 1) {
      throw new TypeError(`driftlock: every address in broker must have the same ${part}`);
    }
  }
  const addresses = urls.map(({ protocol, hostname, port: givenPort }) => {
    const port = Number(givenPort || DEFAULT_PORTS[protocol]);
    const name = `${protocol}//${hostname.toLowerCase()}:${port}`;
    // A WebSocket takes an IPv6 address in its brackets, and a socket without them.
    const host = protocol.startsWith("ws") ? hostname : hostname.replace(/^\[|\]$/g, "");
    return { host, port, name };
  });
  const names = addresses.map(({ name }) => name);
  const repeated = names.find((name, at) => names.indexOf(name) < at);
  if (repeated !== undefined) throw new TypeError(`driftlock: broker lists ${repeated} twice`);
  return addresses;
}
