/** Windows and exports of the stamped events. Both are written in slices, between time replies. */
import type { OutgoingHttpHeaders, ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { setImmediate as nextTurn } from "node:timers/promises";
import { SLICE_MS } from "../event-inbox.js";
import { type EventList, WINDOW_EVENTS_MAX } from "../services/events/event.js";
import type { ExportFormat } from "../services/events/export.js";
import type { EventStore } from "../services/events/store.js";
import { sendText } from "./send.js";

export const EXPORTS_MAX = 2;
const WINDOW_EVENTS_DEFAULT = 1000;
/** A reader that stalls keeps evicted events in memory. */
const STALL_MS_MAX = 30_000;
const WHOLE = /^\d{1,15}$/;

export class EventRoutes {
  readonly #store: EventStore;
  #exportCount = 0;

  constructor(store: EventStore) {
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
    const opening = `{"oldest":${oldest},"end":${end},"from":${from},"events":[`;
    const pieces = windowPieces(opening, this.#store.list(from, from + limit));
    await sendPieces(response, { "Content-Type": "application/json" }, pieces);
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

function* windowPieces(opening: string, events: EventList): Generator<string> {
  yield opening;
  for (let index = 0; index < events.length; index++) {
    yield (index === 0 ? "" : ",") + JSON.stringify(events.at(index));
  }
  yield "]}";
}

/** The headers wait for the first text, so that an earlier error can still be answered. */
async function sendPieces(
  response: ServerResponse,
  headers: OutgoingHttpHeaders,
  pieces: Iterable<string>,
): Promise<void> {
  const slices = inSlices(pieces);
  const first = await slices.next();
  response.setTimeout(STALL_MS_MAX).writeHead(200, headers);
  if (first.done || response.req.method === "HEAD") return void response.end();
  response.write(first.value);
  await pipeline(slices, response).catch((error: NodeJS.ErrnoException) => {
    // The reader may leave at any time.
    if (!/^ERR_STREAM_(PREMATURE_CLOSE|UNABLE_TO_PIPE)$/.test(error.code ?? "")) throw error;
  });
}

async function* inSlices(pieces: Iterable<string>): AsyncGenerator<string> {
  let text = "";
  let untilMs = performance.now() + SLICE_MS;
  for (const piece of pieces) {
    text += piece;
    if (performance.now() < untilMs) continue;
    if (text !== "") yield text;
    await nextTurn();
    text = "";
    untilMs = performance.now() + SLICE_MS;
  }
  if (text !== "") yield text;
}
