/**
 * `/api/feed`: Server-Sent Events for programs, and the same messages on a WebSocket for the page.
 * A browser has six HTTP connections to a host for all its tabs, and does not count WebSockets.
 */
import type { ServerResponse } from "node:http";
import { Writable } from "node:stream";
import { type WebSocket, WebSocketServer } from "ws";
import { dataOf, type Feed } from "./feed.js";
import { sendText } from "./send.js";

const FULL = "Too many pages and programs are reading the gateway's feed";
const TRY_AGAIN_LATER = 1013;
/** A page sends nothing but its close. */
const INCOMING_BYTES_MAX = 128;

const webSockets = new WebSocketServer({
  noServer: true,
  clientTracking: false,
  maxPayload: INCOMING_BYTES_MAX,
});

export async function sendFeed(response: ServerResponse, feed: Feed): Promise<void> {
  const { req: request } = response;
  if (request.headers.upgrade?.toLowerCase() === "websocket") {
    return webSockets.handleUpgrade(request, request.socket, Buffer.alloc(0), (socket) => {
      socket.on("error", () => socket.terminate());
      // A page can read the reason of a close, but not that of a refused handshake.
      if (feed.isFull) socket.close(TRY_AGAIN_LATER, FULL);
      else void feed.attach(pageOf(socket));
    });
  }
  if (feed.isFull) return sendText(response, 503, FULL);
  response.writeHead(200, { "Content-Type": "text/event-stream" });
  if (request.method === "HEAD") response.end();
  else await feed.attach(response);
}

function pageOf(socket: WebSocket): Writable {
  const page = new Writable({
    write: (event: Buffer, _, done) => socket.send(dataOf(event), { binary: false }, done),
  });
  socket.on("close", () => page.destroy());
  return page.on("close", () => socket.terminate()).on("error", () => {});
}
