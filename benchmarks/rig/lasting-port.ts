import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";

/**
 * A free port for a server that must be told one, or that starts twice. It is below those that the
 * system hands out, so another test cannot be given it while nothing listens.
 */
export async function lastingPort(): Promise<number> {
  const port = randomInt(10_000, 32_768);
  const server = createServer().listen(port, "127.0.0.1");
  const [listening] = await Promise.allSettled([once(server, "listening")]);
  if (listening.status === "rejected") return lastingPort();
  await once(server.close(), "close");
  return port;
}
