import type { GatewayTime } from "./era-clock.js";
import { formatReply, parseRequest, type SyncRequest } from "./messages.js";

/** A request and its answer. Send `reply` first, then hand this to `Fleet.recordExchange`. */
export interface Exchange {
  request: SyncRequest;
  reply: string;
  received: GatewayTime;
  receivedUs: number;
  sentUs: number;
}

/** How long the request waited at the gateway, which is no part of the network's delay. */
export function heldUsOf({ receivedUs, sentUs }: Exchange): number {
  return Math.max(sentUs - receivedUs, 0);
}

/**
 * Answers time requests. It keeps nothing per board: even a duplicate's stamps lie between the
 * board's send and its receipt, so every well-formed request can be answered.
 */
export class TimeService {
  readonly counts = { answered: 0, malformed: 0, acrossEras: 0 };

  /**
   * `arrived` is no earlier than the request's last byte. `stampSent` is called after parsing, as
   * late as can be. Undefined means that the request is dropped and counted. `endsEra` sees the
   * request first, and says whether it needs a stamp of the next era.
   */
  answer(
    payload: string,
    arrived: GatewayTime,
    stampSent: () => GatewayTime | undefined,
    endsEra?: (request: SyncRequest) => boolean,
  ): Exchange | undefined {
    const request = parseRequest(payload);
    if (request === undefined) {
      this.counts.malformed += 1;
      return undefined;
    }
    const received = (endsEra?.(request) && stampSent()) || arrived;
    const receivedUs = Math.ceil(received.timeMs * 1000);
    const sent = stampSent();
    if (sent?.era !== received.era) {
      this.counts.acrossEras += 1;
      return undefined;
    }
    const sentUs = Math.floor(sent.timeMs * 1000);
    const reply = formatReply(request, sent.era, receivedUs, sentUs);
    this.counts.answered += 1;
    return { request, reply, received, receivedUs, sentUs };
  }
}
