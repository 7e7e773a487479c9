/** The route that strikes an emulated board. Only `driftlock demo` has it. */
import type { IncomingMessage, ServerResponse } from "node:http";
import type { DemoFault, DemoFaultKind } from "./feed-types.js";
import { sendText } from "./send.js";

export interface DemoControls {
  /** False if no emulated board has this id. */
  strike(id: string, kind: DemoFaultKind): boolean;
  list(): DemoFault[];
}

export const DEMO_PATH = "/api/demo/fault";
const KINDS: DemoFaultKind[] = ["cut", "heat", "reboot"];

/** Call it after `refuse`, which turns away an Origin that is another site's. */
export function strikeBoard(
  demo: DemoControls,
  query: URLSearchParams,
  request: IncomingMessage,
  response: ServerResponse,
): void {
  if (request.method !== "POST") {
    return sendText(response.setHeader("Allow", "POST"), 405, "A fault needs POST");
  }
  if (request.headers.origin === undefined) {
    return sendText(response, 403, "A fault needs the dashboard's address in the Origin header");
  }
  const kind = KINDS.find((each) => each === query.get("kind"));
  if (kind === undefined) return sendText(response, 400, `kind must be ${KINDS.join(" or ")}`);
  if (!demo.strike(query.get("id") ?? "", kind)) {
    return sendText(response, 404, "No emulated board has this id");
  }
  response.writeHead(204).end();
}
