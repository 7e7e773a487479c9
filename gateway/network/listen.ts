import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";

const CAUSES: Record<string, string> = {
  EADDRINUSE: "the port is in use. Stop the other program, or choose another port",
  EACCES: "this user may not use that port",
  EADDRNOTAVAIL: "that is not an address of this machine",
};

/** A failure says what could not listen and why, and keeps the system's `code`. */
export async function listen(
  server: Server,
  service: string,
  host: string | undefined,
  port: number,
): Promise<AddressInfo> {
  try {
    await once(server.listen({ host, port }), "listening");
  } catch (cause) {
    const { code = "", message } = cause as NodeJS.ErrnoException;
    const place = host === undefined ? `port ${port}` : `${host} port ${port}`;
    const text = `Cannot serve ${service} on ${place}: ${CAUSES[code] ?? message}`;
    throw Object.assign(new Error(text, { cause }), { code });
  }
  return server.address() as AddressInfo;
}
