/** Windows and exports of the stamped events. Both are written in slices, between time replies. */
import type { ServerResponse } from "node:http";
import type { Handover } from "../../firmware/core/order/wire.js";
import { WINDOW_EVENTS_MAX } from "../services/events/event.js";
import type { ExportFormat } from "../services/events/export.js";
import type { EventStore } from "../services/events/store.js";
import { sendText } from "./send.js";
import { sendJsonList, sendPieces } from "./send-in-slices.js";

export const EXPORTS_MAX = 2;
const WINDOW_EVENTS_DEFAULT = 1000;
const WHOLE = /^\d{1,15}$/;

export class EventRoutes {
  readonly #store: EventStore;
  readonly #handovers: () => Handover[];
  #exportCount = 0;

  constructor(store: EventStore, handovers: () => Handover[]) {
    this.#handovers = handovers;
    this.#store = store;
  }

  async sendWindow(query: URLSearchParams, response: ServerResponse): Promise<void> {
    const wrong = ["from", "limit"].find((name) => !WHOLE.test(query.get(name) ?? "0"));
    if (wrong !== undefined) return sendText(response, 400, `${wrong} must be a whole number`);
    const limit = Number(query.get("limit") ?? WINDOW_EVENTS_DEFAULT);
    if (limit > WINDOW_EVENTS_MAX) {
      return sendText(response, 400, `limit must be at most ${WINDOW_EVENTS_MAX}`);
    }
    const { oldest, end } = this.#store;
    const wanted = Number(query.get("from") ?? end - limit);
    const from = Math.min(Math.max(wanted, oldest), end);
    const handovers = JSON.stringify(this.#handovers());
    const opening = `{"oldest":${oldest},"end":${end},"from":${from},"handovers":${handovers},"events":[`;
    await sendJsonList(response, this.#store.list(from, from + limit), opening, "]}");
  }

  async sendExport(
    format: ExportFormat,
    query: URLSearchParams,
    response: ServerResponse,
  ): Promise<void> {
    if (this.#exportCount >= EXPORTS_MAX) {
      return sendText(response, 503, `${EXPORTS_MAX} exports are already running`);
    }
    const nodes = query.has("node") ? new Set(query.getAll("node")) : undefined;
    const headers = {
      "Content-Type": format.type,
      "Content-Disposition": `attachment; filename="${format.fileName}"`,
    };
    this.#exportCount += 1;
    try {
      await sendPieces(response, headers, format.pieces(this.#store.list(), nodes));
    } catch (error) {
      if (!(error instanceof RangeError) || response.headersSent) throw error;
      sendText(response, 400, `${error.message}. Choose some with ?node=ID&node=ID`);
    } finally {
      this.#exportCount -= 1;
    }
  }
}
