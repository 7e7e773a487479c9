import type { Duplex } from "node:stream";
import type { MqttClient, SocketOwner } from "../aedes/client.js";
import type { Router } from "../aedes/router.js";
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
  router: Router<Connection>;
  limits: BrokerLimits;
  stamp(): GatewayTime | undefined;
  refusals: Refusals;
}

/** One socket, with the stamping and the limits that Aedes lacks. */
export class Connection implements SocketOwner {
  readonly client: MqttClient;
  /** Taken when the socket was last read: no packet that has been parsed arrived later. */
  received: GatewayTime | undefined;
  /** Set once it has logged in. */
  login: Credentials | undefined;
  allowance: Allowance | undefined;
  /** The same login has connected again with the same client id. */
  replaced = false;
  revoked = false;
  readonly #socket: ClientStream;
  readonly #intake: Intake;
  readonly #backlog: Backlog;
  readonly #context: ConnectionContext;

  constructor(socket: ClientStream, context: ConnectionContext) {
    this.#socket = socket;
    this.#backlog = new Backlog(socket, context.limits);
    this.#context = context;
    this.client = context.router.attach(socket, this);

    const guard = new PacketSizeGuard(context.limits.loginBytesMax, context.limits.packetBytesMax);
    this.#intake = new Intake(socket, guard, {
      allowance: () => (this.client.isConnected ? this.allowance : undefined),
      // A stamp at "readable" could be too early: more bytes can join the buffer before the read.
      onRead: () => (this.received = context.stamp()),
      onTooLong: () => this.drop("packet-too-long"),
      onSlowed: () => context.refusals.excess(this, "slowed"),
      onRested: () => this.client.readAgain(),
    });
  }

  get address(): string | undefined {
    return this.#socket.remoteAddress;
  }

  /** Who it is, for the log. */
  get sender(): { login: string | undefined; address: string | undefined } {
    return { login: this.login?.username, address: this.address };
  }

  read(): Buffer | null {
    return this.#intake.read();
  }

  onBuffered(): void {
    if (!this.#backlog.admitPacket()) this.drop("not-reading");
  }

  drop(cause: DropCause): void {
    if (this.#socket.destroyed) return;
    this.#context.refusals.drop(this.sender, cause);
    this.#socket.destroy();
    this.client.close();
  }
}
