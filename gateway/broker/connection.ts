import type { Duplex } from "node:stream";
import type { Aedes, Client } from "aedes";
import { generate } from "mqtt-packet";
import type { Credentials } from "../data-folder/credentials.js";
import type { GatewayTime } from "../services/era-clock.js";
import type { Allowance } from "./allowance.js";
import { Backlog } from "./backlog.js";
import { Intake } from "./intake.js";
import type { BrokerLimits } from "./limits.js";
import { PacketSizeGuard } from "./packet-size-guard.js";
import type { Refusals } from "./refusals.js";

export type DropCause =
  | "packet-too-long"
  | "not-reading"
  | "forbidden-topic"
  | "forbidden-origin"
  | "retained-full"
  | "revoked"
  | "too-many-connections"
  | "too-many-pending";

/** The MQTT bytes of a TCP or TLS socket, or of a WebSocket. */
export type ClientStream = Duplex & { remoteAddress?: string };

export interface ConnectionContext {
  aedes: Aedes;
  limits: BrokerLimits;
  stamp(): GatewayTime | undefined;
  refusals: Refusals;
}

/** One socket, with the stamping and the limits that Aedes lacks. */
export class Connection {
  readonly client: Client;
  /** Taken when Aedes last read the socket: no packet that it has parsed arrived later. */
  received: GatewayTime | undefined;
  /** Set once it has logged in. */
  login: Credentials | undefined;
  allowance: Allowance | undefined;
  willTopic: string | undefined;
  /** The same login has connected again with the same client id. */
  replaced = false;
  revoked = false;
  readonly #socket: ClientStream;
  readonly #backlog: Backlog;
  readonly #context: ConnectionContext;

  constructor(socket: ClientStream, context: ConnectionContext) {
    this.#socket = socket;
    this.#backlog = new Backlog(socket, context.limits);
    this.#context = context;
    this.client = context.aedes.handle(socket);

    const guard = new PacketSizeGuard(context.limits.loginBytesMax, context.limits.packetBytesMax);
    new Intake(socket, guard, {
      allowance: () => (this.client.connected ? this.allowance : undefined),
      // A stamp at "readable" could be too early: more bytes can join the buffer before the read.
      onRead: () => (this.received = context.stamp()),
      onTooLong: () => this.drop("packet-too-long"),
      onSlowed: () => context.refusals.excess(this, "slowed"),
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

  /** Who it is, for the log. */
  get sender(): { login: string | undefined; address: string | undefined } {
    return { login: this.login?.username, address: this.address };
  }

  /** Writes straight to the socket, past the broker's queues. */
  readonly send = (topic: string, payload: string): void => {
    const packet = generate({ cmd: "publish", topic, payload, qos: 0, dup: false, retain: false });
    if (!this.#socket.write(packet)) this.#dropIfStalled();
  };

  drop(cause: DropCause): void {
    if (this.#socket.destroyed) return;
    this.#context.refusals.drop(this.sender, cause);
    this.#socket.destroy();
    this.client.close();
  }

  #dropIfStalled(): void {
    if (!this.#backlog.admitPacket()) this.drop("not-reading");
  }
}
