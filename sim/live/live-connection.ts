import { connect, type Socket } from "node:net";
import type { Connection, ConnectionListener } from "../boards/backend.js";
import type { Link } from "../physics/link.js";
import { DelayLine } from "./delay-line.js";

export interface Route {
  host: string;
  port: number;
  link: Link;
  trueMs: () => number;
}

/** A real TCP socket, with the link's delays between it and the board. */
export class LiveConnection implements Connection {
  readonly joinsSegments = true;
  private readonly socket: Socket;
  private readonly up: DelayLine;
  private readonly down: DelayLine;
  private listener: ConnectionListener | undefined;

  /** `onGone` is called once nothing is left to `destroy`. */
  constructor(
    { host, port, link, trueMs }: Route,
    listener: ConnectionListener,
    private readonly onGone: () => void,
  ) {
    this.listener = listener;
    this.up = new DelayLine(trueMs, (sentMs) => link.delayMs("up", sentMs));
    this.down = new DelayLine(trueMs, (sentMs) => link.delayMs("down", sentMs));
    this.socket = connect({ host, port, noDelay: true }).setEncoding("latin1");

    let failure: string | undefined;
    this.socket.on("connect", () => this.down.send(() => this.listener?.opened()));
    this.socket.on("data", (bytes: string) => this.down.send(() => this.listener?.received(bytes)));
    this.socket.on("error", (error) => {
      failure = error.message;
    });
    this.socket.on("close", () => this.down.send(() => this.cut(failure)));
  }

  /** Both ends see the socket close, and what is in flight is lost. */
  cut(failure?: string): void {
    this.listener?.closed(failure);
    this.destroy();
    this.onGone();
  }

  write(bytes: string): void {
    this.up.send(() => this.socket.write(bytes, "latin1"));
  }

  end(): void {
    this.listener = undefined;
    this.up.send(() => this.socket.end());
  }

  /** The socket stays open, so that the peer must find out by itself. */
  abandon(): void {
    this.listener = undefined;
  }

  /** Frees the socket and the timers at once. */
  destroy(): void {
    this.listener = undefined;
    this.socket.removeAllListeners("close").destroy();
    this.up.clear();
    this.down.clear();
  }
}
