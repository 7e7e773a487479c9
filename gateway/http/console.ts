import type { ServerResponse } from "node:http";
import { type Consoles, WATCHES_MAX } from "../services/fleet/consoles.js";
import { isBoardId } from "../services/messages.js";
import { sendJson, sendText } from "./send.js";

export interface ConsoleSource {
  consoles: Consoles;
  /** It has a row, or a login with which it may yet appear. */
  isKnown(id: string): boolean;
}

/** It answers at once, since a browser has few connections to spare. Each request renews the watch. */
export function sendConsole(
  { consoles, isKnown }: ConsoleSource,
  query: URLSearchParams,
  response: ServerResponse,
): void {
  const id = query.get("id") ?? "";
  const after = query.get("after") ?? "";
  if (!isBoardId(id)) return sendText(response, 400, "id must be a board's id");
  if (!/^(\w+-\d+)?$/.test(after)) return sendText(response, 400, "after must be an answer's next");
  if (!isKnown(id)) return sendText(response, 404, `The gateway knows no board "${id}".`);
  const page = consoles.read(id, after);
  if (page !== undefined) return sendJson(response, page);
  sendText(response, 503, `The consoles of ${WATCHES_MAX} other boards are being followed.`);
}
