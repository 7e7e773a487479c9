/** Every test file starts with this, so that no board is given the address of a real network. */
import dns from "node:dns/promises";
import os from "node:os";
import { beforeEach } from "vitest";

/** `interfaces` gives each name's CIDR, and `names` what a look-up finds. */
export function pretendNetwork(
  interfaces: Record<string, string>,
  names: Record<string, string> = {},
) {
  const entries = Object.entries(interfaces).map(([name, cidr]) => [
    name,
    [{ family: "IPv4", internal: name === "lo", address: cidr.split("/")[0], cidr }],
  ]);
  os.networkInterfaces = () => Object.fromEntries(entries);
  dns.lookup = (async (name: string) => {
    if (!names[name]) throw new Error(`getaddrinfo ENOTFOUND ${name}`);
    return { address: names[name], family: 4 };
  }) as never;
}

beforeEach(() => pretendNetwork({ eth0: "127.0.0.1/8" }));
