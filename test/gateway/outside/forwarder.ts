import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";

/** An address on loopback that passes each connection to the port that `pick` gives. */
export async function startForwarder(pick: () => number) {
  const targets = new Map<Socket, number>();
  let isFrozen = false;
  const server = createServer({ noDelay: true }, (near) => {
    const port = pick();
    const far = connect({ host: "127.0.0.1", port, noDelay: true });
    targets.set(near, port);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on("error", () => {}).on("close", () => to.destroy());
      from.on("data", (chunk) => isFrozen || to.write(chunk));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  function cut(port?: number) {
    for (const [socket, target] of targets) if ((port ?? target) === target) socket.destroy();
  }
  function close() {
    server.close();
    cut();
  }
  onTestFinished(close);
  return {
    url: `mqtt://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** It goes on taking connections, and passes nothing on. */
    freeze: () => void (isFrozen = true),
    /** Ends the connections to one port. */
    cut,
    close,
  };
}
