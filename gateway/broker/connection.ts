import type { Packet } from "mqtt-packet";
import type { Acceptor } from "../aedes/acceptor.js";
import type { MqttClient, StreamOwner } from "../aedes/client.js";
import type { Credentials } from "../data-folder/credentials.js";
import type { Publish } from "../network/publish.js";
import type { GatewayTime } from "../services/era-clock.js";
import type { Allowance } from "./allowance.js";
import { encodePublish } from "../delivery/message.js";
import type { Session } from "../delivery/session.js";
import { Intake } from "./intake.js";
import type { BrokerLimits } from "../services/broker-rules/limits.js";
import { Outgoing } from "./outgoing.js";
import { PacketSizeGuard } from "./packet-size-guard.js";
import { type ClientSocket, ReadAhead } from "./read-ahead.js";
import { Receipts } from "./receipts.js";
import type { Refusals } from "./refusals.js";

export type DropCause =
  | "packet-too-long"
  | "malformed"
  | "not-reading"
  | "forbidden-topic"
  | "forbidden-origin"
  | "retained-full"
  | "unacknowledged-full"
  | "revoked"
  | "too-many-connections"
  | "too-many-pending";

export interface ConnectionContext {
  acceptor: Acceptor<Connection>;
  limits: BrokerLimits;
  stamp(): GatewayTime | undefined;
  refusals: Refusals;
  takePacket(connection: Connection, packet: Packet): void;
}

/** One socket, with the stamping and the limits that Aedes lacks. */
export class Connection implements StreamOwner {
  readonly client: MqttClient;
  readonly stream: ReadAhead;
  readonly outgoing: Outgoing;
  readonly receipts: Receipts;
  readonly address: string | undefined;
  /** Taken when the stream was last read: no packet that has been parsed arrived later. */
  received: GatewayTime | undefined;
  /** Set once it has logged in. */
  login: Credentials | undefined;
  allowance: Allowance | undefined;
  session: Session | undefined;
  /** The same login has connected again with the same client id. */
  replaced = false;
  revoked = false;
  /** A QoS 1 message was refused, so no later one may be taken before it. */
  isRefused = false;
  /** It has subscribed to what NodeMCU's client hides: refusals, and where retained messages end. */
  wantsNotices = false;
  readonly #intake: Intake;
  readonly #context: ConnectionContext;

  constructor(socket: ClientSocket, context: ConnectionContext) {
    const { limits } = context;
    this.#context = context;
    this.address = socket.remoteAddress;
    this.stream = new ReadAhead(socket, limits.loginBytesMax);
    this.outgoing = new Outgoing(socket, limits, () => this.drop("not-reading"));
    this.receipts = new Receipts(this.outgoing);
    this.client = context.acceptor.attach(this.stream, this);

    const guard = new PacketSizeGuard(limits.loginBytesMax, limits.packetBytesMax);
    this.#intake = new Intake(this.stream, guard, {
      allowance: () => (this.client.isConnected ? this.allowance : undefined),
      // A stamp at "readable" could be too early: more bytes can join the buffer before the read.
      onRead: () => (this.received = context.stamp()),
      onTooLong: () => this.drop("packet-too-long"),
      onSlowed: () => context.refusals.excess(this, "slowed"),
      onRested: () => this.client.readAgain(),
    });
  }

  /** Who it is, for the log. */
  get sender(): { login: string | undefined; address: string | undefined } {
    return { login: this.login?.username, address: this.address };
  }

  read(): Buffer | null {
    return this.#intake.read();
  }

  onConnected(): void {
    if (!this.stream.destroyed) this.session?.attach(this, this.outgoing);
  }

  onPacket(packet: Packet): void {
    this.#context.takePacket(this, packet);
  }

  /** To this connection alone, whatever it has subscribed to. */
  readonly reply: Publish = (topic, payload) =>
    this.outgoing.send(encodePublish({ topic, payload }));

  /**
   * Only closing tells a client to send a message again, which it does first thing. Closing at once
   * would leave it no connection long enough to get the time.
   */
  refuse(cause: DropCause): void {
    this.isRefused = true;
    this.#context.refusals.drop(this.sender, cause);
    setTimeout(() => this.stream.destroy(), this.#context.limits.refusedMsMax).unref();
  }

  /** Its will, if it has one, follows. */
  drop(cause: DropCause): void {
    if (this.stream.destroyed) return;
    this.#context.refusals.drop(this.sender, cause);
    this.stream.destroy();
  }
}
