/** Loopback ports that stay a test's own until it ends. */
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

const HOST = "127.0.0.1";

export async function listen(onSocket?: (socket: Socket) => void) {
  const server = createServer({ noDelay: true }, onSocket);
  await once(server.listen(0, HOST), "listening");
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

/** A connection's own end refuses others, and unlike a closed port it cannot be given to a server. */
export async function refusingPort() {
  const port = await listen((accepted) => accepted.on("error", () => {}).resume());
  const socket = connect({ host: HOST, port, localAddress: HOST });
  onTestFinished(() => void socket.destroy());
  await once(socket, "connect");
  return socket.localPort!;
}
