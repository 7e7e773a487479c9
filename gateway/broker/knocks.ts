/** Tells an ESP32 that the broker is there, so that it need not block in `connect` to find out. */
import { createSocket, type Socket } from "node:dgram";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import type { Logger } from "pino";
import { KNOCK, KNOCK_ANSWER } from "../../firmware/core/wire.js";

/** On the UDP port with the MQTT port's number. Boards still connect if it cannot be had. */
export async function answerKnocks(
  { address, family, port }: Partial<AddressInfo>,
  log: Logger,
): Promise<Socket> {
  const socket = createSocket(family === "IPv6" ? "udp6" : "udp4", (bytes, sender) => {
    if (bytes.toString() !== KNOCK || sender.port === 0) return;
    // The answer is shorter than the knock and is none itself, so a forged sender gains nothing.
    // A board knocks again, so an answer that cannot be sent needs no care.
    socket.send(KNOCK_ANSWER, sender.port, sender.address, () => {});
  });
  socket.on("error", (err) => log.warn({ err, port }, "Cannot answer ESP32 boards over UDP"));
  await once(socket.bind(port, address), "listening").catch(() => {});
  return socket;
}
