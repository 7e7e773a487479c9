import { createServer, type IncomingMessage, ServerResponse } from "node:http";
import { isIPv6, type Socket } from "node:net";
import type { Logger } from "pino";
import type { Registry } from "prom-client";
import sirv from "sirv";
import type { GatewayStatus } from "./feed-types.js";
import type { Handover } from "../../firmware/core/order/wire.js";
import type { GroupViews } from "../groups/group-views.js";
import type { History } from "../history/history.js";
import { listen } from "../network/listen.js";
import type { Fleet } from "../services/fleet/fleet.js";
import type { VerifyReports } from "../site/verify-reports.js";
import { hideToken, refuse } from "./access.js";
import { type ConsoleSource, sendConsole } from "./console.js";
import { DEMO_PATH, type DemoControls, strikeBoard } from "./demo-route.js";
import { EventRoutes } from "./events.js";
import type { Feed } from "./feed.js";
import { sendFeed } from "./feed-route.js";
import { type GroupRoutes, RESET_PATH } from "./groups.js";
import { sendHealth } from "./health.js";
import { sendHistory } from "./history.js";
import { send, sendJson, sendText } from "./send.js";
import { sendJsonList } from "./send-in-slices.js";

export interface HttpOptions {
  host: string;
  port: number;
  webRoot: string;
  /** Every request needs it, if given. */
  token: string | undefined;
  log: Logger;
}

export interface HttpSources extends ConsoleSource {
  status(): GatewayStatus;
  fleet: Fleet;
  handovers: () => Handover[];
  groupViews: GroupViews;
  groupRoutes: GroupRoutes;
  verifyReports: VerifyReports;
  feed: Feed;
  history: History;
  metrics: Registry;
  problems(): string[];
  demo?: DemoControls;
}

export interface HttpServer {
  port: number;
  url: string;
  close(): Promise<void>;
}

const COMMON_HEADERS = new Map([
  // uPlot styles its elements through the DOM, which needs no 'unsafe-inline'.
  [
    "Content-Security-Policy",
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; " +
      "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  ],
  ["X-Content-Type-Options", "nosniff"],
  ["Referrer-Policy", "no-referrer"],
  ["Cache-Control", "no-store"],
]);

export async function startHttp(options: HttpOptions, sources: HttpSources): Promise<HttpServer> {
  const { host, token, log } = options;
  // `dev` looks files up at each request, so that a rebuilt dashboard needs no restart.
  const serveFile = sirv(options.webRoot, { dev: true });
  const events = new EventRoutes(sources.history, sources.handovers);

  async function respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    response.setHeaders(COMMON_HEADERS);
    const url = request.url?.startsWith("/")
      ? URL.parse(`http://${request.headers.host}${request.url}`)
      : null;
    if (url === null) return sendText(response, 400, "The address is malformed");
    const refusal = refuse(url, request.headers, token);
    if (hideToken(url, refusal ? undefined : token, response)) return;
    if (refusal !== undefined) return sendText(response, refusal.status, refusal.message);
    if (sources.demo !== undefined && url.pathname === DEMO_PATH) {
      return strikeBoard(sources.demo, url.searchParams, request, response);
    }
    if (url.pathname === RESET_PATH) {
      return sources.groupRoutes.reset(url.searchParams, request, response);
    }
    if (request.method !== "GET" && request.method !== "HEAD") {
      return sendText(
        response.setHeader("Allow", "GET, HEAD"),
        405,
        "Only GET and HEAD are served",
      );
    }

    switch (url.pathname) {
      case "/api/nodes":
        return sendJsonList(response, sources.fleet.rows());
      case "/api/groups":
        return sendJsonList(response, sources.groupViews.all());
      case "/api/group":
        return sources.groupRoutes.sendGroup(url.searchParams, response);
      case "/api/replica":
        return sources.groupRoutes.sendExport(url.searchParams, response);
      case "/api/replica/value":
        return sources.groupRoutes.sendValue(url.searchParams, response);
      case "/api/console":
        return sendConsole(sources, url.searchParams, response);
      case "/api/verify":
        return sendJson(response, sources.verifyReports.all());
      case "/api/status":
        return sendJson(response, sources.status());
      case "/api/feed":
        return sendFeed(response, sources.feed);
      case "/api/history":
        return sendHistory(sources.history, "json", url.searchParams, response);
      case "/api/history.csv":
        return sendHistory(sources.history, "csv", url.searchParams, response);
      case "/api/history.trace.csv":
        return sendHistory(sources.history, "trace", url.searchParams, response);
      case "/api/events":
        return events.sendWindow(url.searchParams, response);
      case "/api/events/order":
        return events.sendOrder(url.searchParams, response);
      case "/api/events.shiviz":
        return events.sendExport("shiviz", url.searchParams, response);
      case "/api/events.jsonl":
        return events.sendExport("jsonl", url.searchParams, response);
      case "/healthz":
        return sendHealth(response, sources.problems());
      case "/metrics":
        return send(response, 200, sources.metrics.contentType, await sources.metrics.metrics());
      default:
        // sirv throws on a backward range, and no file here is large.
        delete request.headers.range;
        return serveFile(request, response, () => sendText(response, 404, "Not found"));
    }
  }

  function answer(request: IncomingMessage, response: ServerResponse): void {
    respond(request, response).catch((err: unknown) => {
      log.error({ err }, "Cannot answer an HTTP request");
      response.destroy();
    });
  }

  const server = createServer(answer);
  // Node lets go of a request that offers any upgrade, as HTTP/2 clients do. Each is still answered.
  const upgraded = new Set<Socket>();
  server.on("upgrade", (request: IncomingMessage, socket: Socket) => {
    upgraded.add(socket);
    socket.on("error", () => {}).on("close", () => upgraded.delete(socket));
    socket.on("timeout", () => socket.destroy());
    socket.on("end", () => socket.end()).resume();
    const response = Object.assign(new ServerResponse(request), { shouldKeepAlive: false });
    socket.on("drain", () => response.emit("drain"));
    response.on("finish", () => socket.destroySoon()).assignSocket(socket);
    answer(request, response);
  });
  const { address, port } = await listen(server, "HTTP", host, options.port);
  server.on("error", (err) => log.error({ err }, "Cannot accept an HTTP connection"));

  return {
    port,
    url: `http://${urlHost(address)}:${port}/${token === undefined ? "" : `?token=${token}`}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
        for (const socket of upgraded) socket.destroy();
      }),
  };
}

function urlHost(address: string): string {
  if (address === "0.0.0.0" || address === "::") return "localhost";
  return isIPv6(address) ? `[${address}]` : address;
}
