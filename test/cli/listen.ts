import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

/** A server on loopback, until the test ends. Gives its port. */
export async function listen(onSocket?: (socket: Socket) => void) {
  const server = createServer({ noDelay: true }, onSocket);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}
