/**
 * Time requests that come while the claim does not hold. A board would wait ten seconds to ask again.
 * A late answer is as true as a prompt one, since it carries both of the gateway's stamps.
 */
import { REPLY_TIMEOUT_MS } from "../../firmware/core/wire.js";
import type { GatewayTime } from "../services/era-clock.js";
import { BOARDS_MAX } from "../services/fleet/fleet.js";
import { parseRequest } from "../services/messages.js";

export interface EarlyRequest {
  id: string;
  text: string;
  received: GatewayTime;
}

export class EarlyRequests {
  /** A board waits only for its last. */
  readonly #byId = new Map<string, EarlyRequest>();

  keep(request: EarlyRequest): void {
    const hasRoom = this.#byId.size < BOARDS_MAX;
    if (hasRoom && parseRequest(request.text)) this.#byId.set(request.id, request);
  }

  forget(id: string): void {
    this.#byId.delete(id);
  }

  /** Those of this era for which a board still waits. The rest go. */
  empty({ era, monotonicMs }: GatewayTime): EarlyRequest[] {
    const requests = [...this.#byId.values()];
    this.#byId.clear();
    return requests.filter(
      ({ received }) =>
        received.era === era && monotonicMs - received.monotonicMs < REPLY_TIMEOUT_MS,
    );
  }
}
