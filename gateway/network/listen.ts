import { createSocket, type Socket } from "node:dgram";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";
import { networkInterfaces } from "node:os";

const CAUSES: Record<string, string> = {
  EADDRINUSE: "the port is in use. Stop the other program, or choose another port",
  EACCES: "this user may not use that port",
  EADDRNOTAVAIL: "that is not an address of this machine",
};

/**
 * The kernel lowers it to its own limit. A whole fleet connects at once after a restart, and a login
 * that finds the queue full can arrive a minute late, and evict the connection made meanwhile.
 */
const BACKLOG = 65_535;

/** A failure says what could not listen and why, and keeps the system's `code`. */
export async function listen(
  server: Server,
  service: string,
  host: string | undefined,
  port: number,
): Promise<AddressInfo> {
  try {
    await once(server.listen({ host, port, backlog: BACKLOG }), "listening");
  } catch (cause) {
    throw cannotServe(service, host, port, cause);
  }
  return server.address() as AddressInfo;
}

/** The same for UDP. */
export async function listenForDatagrams(
  service: string,
  host: string | undefined,
  port: number,
): Promise<Socket> {
  let socket: Socket | undefined;
  try {
    const { address, family } = await lookup(host ?? everyInterface());
    socket = createSocket(family === 6 ? "udp6" : "udp4");
    await once(socket.bind(port, address), "listening");
    return socket;
  } catch (cause) {
    socket?.close();
    throw cannotServe(service, host, port, cause);
  }
}

/** As Node chooses for TCP. `::` takes IPv4 too. */
function everyInterface(): string {
  const addresses = Object.values(networkInterfaces()).flat();
  return addresses.some((each) => each?.family === "IPv6") ? "::" : "0.0.0.0";
}

function cannotServe(
  service: string,
  host: string | undefined,
  port: number,
  cause: unknown,
): Error {
  const { code = "", message } = cause as NodeJS.ErrnoException;
  const place = host === undefined ? `port ${port}` : `${host} port ${port}`;
  const text = `Cannot serve ${service} on ${place}: ${CAUSES[code] ?? message}`;
  return Object.assign(new Error(text, { cause }), { code });
}
