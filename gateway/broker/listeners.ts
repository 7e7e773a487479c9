/** The optional ways in, TLS and WebSocket. Each ends in the same stream of MQTT bytes as TCP. */
import { createServer as createHttpServer } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import type { Server, Socket } from "node:net";
import { createServer as createTlsServer, type TlsOptions } from "node:tls";
import type { Logger } from "pino";
import { createWebSocketStream, WebSocketServer } from "ws";
import { listen } from "../network/listen.js";
import { isLoopback } from "../network/loopback.js";
import type { Connection } from "./connection.js";
import type { BrokerLimits } from "../services/broker-rules/limits.js";
import { type ClientSocket, ignoreWriteErrors } from "./read-ahead.js";
import type { Refusals } from "./refusals.js";

export interface ListenerOptions {
  /** PEM text. With it, WebSocket is encrypted too. */
  tls?: { port: number; cert: string; key: string };
  /** Pages on loopback may always connect, and others only from `origins`. */
  webSocket?: { port: number; origins: string[] };
}

export interface ListenerContext {
  host: string | undefined;
  limits: BrokerLimits;
  log: Logger;
  refusals: Refusals;
  /** Undefined if the broker turns it away. */
  accept(stream: ClientSocket): Connection | undefined;
}

/** More than this many sockets in their TLS or HTTP handshake, and the oldest is closed. */
const HANDSHAKES_MAX = 1024;

export class Listeners {
  readonly ports: { tls?: number; webSocket?: number } = {};
  readonly #context: ListenerContext;
  readonly #servers: Server[] = [];
  /** By remote address and port, since TLS wraps a socket in another. Oldest first. */
  readonly #handshakes = new Map<string, Socket>();

  constructor(context: ListenerContext) {
    this.#context = context;
  }

  async open({ tls, webSocket }: ListenerOptions): Promise<void> {
    // With Nagle's algorithm, a reply could wait 40 ms after it was stamped.
    const secure = tls && { cert: tls.cert, key: tls.key, noDelay: true };
    if (tls !== undefined) {
      const server = createTlsServer({ ...secure }, (socket) => this.#accept(socket, socket));
      this.ports.tls = await this.#listen(server, "MQTT over TLS", tls.port);
    }
    if (webSocket !== undefined) {
      const server = this.#createWebSocketServer(secure, webSocket.origins);
      this.ports.webSocket = await this.#listen(server, "MQTT over WebSocket", webSocket.port);
    }
  }

  /** Resolves once the broker has closed the connections that it accepted. */
  async close(): Promise<void> {
    for (const socket of this.#handshakes.values()) socket.destroy();
    await Promise.all(this.#servers.map((server) => new Promise((done) => server.close(done))));
  }

  #createWebSocketServer(secure: TlsOptions | undefined, origins: string[]): Server {
    const { limits, refusals } = this.#context;
    const server = secure ? createHttpsServer(secure) : createHttpServer({ noDelay: true });
    server.on("request", (_request, response) => {
      response.writeHead(426, { Connection: "close" }).end("This port is MQTT over WebSocket\n");
    });
    const upgrader = new WebSocketServer({
      noServer: true,
      clientTracking: false,
      // One message may hold several packets.
      maxPayload: limits.backlogBytesMax,
      verifyClient({ origin, req }, done) {
        if (isAllowedOrigin(origin, origins)) return done(true);
        refusals.drop({ login: undefined, address: req.socket.remoteAddress }, "forbidden-origin");
        done(false, 403);
      },
    });
    server.on("upgrade", (request, _socket, head) => {
      const { socket } = request;
      upgrader.handleUpgrade(request, socket, head, (webSocket) => {
        const { remoteAddress } = socket;
        ignoreWriteErrors(socket);
        const stream = Object.assign(createWebSocketStream(webSocket), { remoteAddress });
        const connection = this.#accept(socket, stream);
        // The broker sees only whole messages, so a stranger's long one is cut off here.
        const bytesMax = socket.bytesRead + 2 * limits.loginBytesMax;
        socket.on("data", () => {
          if (connection?.login === undefined && socket.bytesRead > bytesMax) {
            connection?.drop("packet-too-long");
          }
        });
      });
    });
    return server;
  }

  #accept(socket: Socket, stream: ClientSocket): Connection | undefined {
    this.#handshakes.delete(peerOf(socket));
    return this.#context.accept(stream);
  }

  async #listen(server: Server, service: string, port: number): Promise<number> {
    const { host, log } = this.#context;
    server.on("connection", (socket: Socket) => this.#watchHandshake(socket));
    const address = await listen(server, service, host, port);
    server.on("error", (err) => log.error({ err }, `Cannot accept ${service}`));
    this.#servers.push(server);
    return address.port;
  }

  #watchHandshake(socket: Socket): void {
    const peer = peerOf(socket);
    const abandon = (): void => {
      if (this.#handshakes.get(peer) !== socket) return;
      this.#handshakes.delete(peer);
      socket.destroy();
    };
    const timer = setTimeout(abandon, this.#context.limits.loginMsMax);
    socket.once("close", () => {
      clearTimeout(timer);
      abandon();
    });
    if (this.#handshakes.set(peer, socket).size <= HANDSHAKES_MAX) return;
    const [[oldestPeer, oldest]] = this.#handshakes;
    this.#handshakes.delete(oldestPeer);
    oldest.destroy();
  }
}

function peerOf({ remoteAddress, remotePort, localPort }: Socket): string {
  return `${remoteAddress} ${remotePort} ${localPort}`;
}

/** Only browsers send an origin. The Host header is no guide, since a page can choose its own name. */
function isAllowedOrigin(origin: string | undefined, origins: string[]): boolean {
  if (origin === undefined || origins.includes(origin)) return true;
  return isLoopback(URL.parse(origin)?.hostname ?? "");
}
