import type { Logger } from "pino";
import type { HostClock } from "../host/clock.js";
import { readHostSynchronisation } from "../host/synchronisation.js";
import type { UtcReporter } from "../host/utc.js";
import { listenForDatagrams } from "../network/listen.js";
import { isClientRequest, replyTo } from "./packet.js";
import { SntpRates } from "./rates.js";

export interface SntpOptions {
  host: string | undefined;
  port: number;
  clock: Pick<HostClock, "stamp">;
  utc: UtcReporter;
  log: Logger;
}

export interface SntpServer {
  port: number;
  close(): Promise<void>;
}

/** Serves the boards' time to devices that do not run driftlock. */
export async function startSntp({ host, port, clock, utc, log }: SntpOptions): Promise<SntpServer> {
  const rates = new SntpRates();
  const socket = await listenForDatagrams("SNTP", host, port);
  socket.on("error", (err) => log.error({ err }, "Cannot answer over SNTP"));
  socket.on("message", (request, sender) => {
    const received = clock.stamp();
    // Silence, not a kiss-o'-death, whose empty timestamp simple clients take for the time.
    if (!isClientRequest(request) || sender.port === 0 || !rates.admits(sender.address)) return;
    const { leapSecond } = readHostSynchronisation();
    const sent = utc.read();
    if (received?.era !== sent.era) return;
    const answer = { receivedMs: received.timeMs, sentMs: sent.nowMs, utc: sent.utc, leapSecond };
    // A client asks again, so a reply that cannot be sent needs no care.
    socket.send(replyTo(request, answer), sender.port, sender.address, () => {});
  });
  return { port: socket.address().port, close: () => new Promise((done) => socket.close(done)) };
}
