import type { Socket } from "node:net";
import type { Aedes, Client } from "aedes";
import { generate } from "mqtt-packet";
import type { Credentials } from "../credentials.js";
import type { Stamp } from "../services/era-clock.js";
import type { BrokerLimits } from "./limits.js";
import { PacketSizeGuard } from "./packet-size-guard.js";

export type DropCause =
  "packet-too-long" | "not-reading" | "forbidden-topic" | "retained-full" | "revoked";

export interface ConnectionContext {
  aedes: Aedes;
  limits: BrokerLimits;
  stamp(): Stamp | undefined;
  onDrop(connection: Connection, cause: DropCause): void;
}

/** One socket, with the stamping and the limits that Aedes lacks. */
export class Connection {
  readonly client: Client;
  /** Taken when Aedes last read the socket: no packet that it has parsed arrived later. */
  received: Stamp | undefined;
  /** Set once it has logged in. */
  login: Credentials | undefined;
  willTopic: string | undefined;
  /** The same login has connected again with the same client id. */
  replaced = false;
  revoked = false;
  readonly #socket: Socket;
  readonly #context: ConnectionContext;

  constructor(socket: Socket, context: ConnectionContext) {
    this.#socket = socket;
    this.#context = context;
    this.client = context.aedes.handle(socket);

    const guard = new PacketSizeGuard(context.limits.loginBytesMax, context.limits.packetBytesMax);
    // Aedes pulls with read(), which emits "data" before it returns. A stamp at "readable" could
    // be too early: more bytes can join the buffer before Aedes gets to it.
    socket.on("data", (chunk: Buffer) => {
      this.received = context.stamp();
      if (!guard.admits(chunk)) this.drop("packet-too-long");
    });

    // Aedes holds up the publisher, and so its time requests, until a subscriber's socket drains.
    // Here the socket buffers instead, up to a limit.
    Object.assign(this.client, {
      waitForDrain: (done: () => void): void => {
        this.#dropIfStalled();
        setImmediate(done);
      },
    });
  }

  get address(): string | undefined {
    return this.#socket.remoteAddress;
  }

  /** Writes straight to the socket, past the broker's queues. */
  readonly send = (topic: string, payload: string): void => {
    const packet = generate({ cmd: "publish", topic, payload, qos: 0, dup: false, retain: false });
    if (!this.#socket.write(packet)) this.#dropIfStalled();
  };

  drop(cause: DropCause): void {
    if (this.#socket.destroyed) return;
    this.#context.onDrop(this, cause);
    this.#socket.destroy();
    this.client.close();
  }

  #dropIfStalled(): void {
    if (this.#socket.writableLength > this.#context.limits.backlogBytesMax) {
      this.drop("not-reading");
    }
  }
}
