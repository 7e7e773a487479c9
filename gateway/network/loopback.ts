import { BlockList, isIP } from "node:net";

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

/** Any other name counts as beyond loopback, whatever it resolves to today. */
export function isLoopback(host: string): boolean {
  const address = host.replace(/^\[(.*)\]$/, "$1");
  const family = isIP(address);
  return family === 0
    ? host === "localhost"
    : LOOPBACK.check(address, family === 4 ? "ipv4" : "ipv6");
}
