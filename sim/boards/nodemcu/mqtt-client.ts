/**
 * NodeMCU's MQTT client, as in app/modules/mqtt.c. One packet is in flight, and the rest queue. A script
 * is shown no packet id, no retain flag, no code of a SUBACK, and not whether its session was kept.
 */
import { createRequire } from "node:module";
import type * as MqttPacket from "mqtt-packet";
import type { Packet } from "mqtt-packet";
import type { Backend, Connection } from "../backend.js";
import { CONNECTION_BYTES, queuedBytes, segmentBytes } from "./sizes.js";

/** What `mqtt.Client` was given. */
export type ClientArguments = [
  id: string,
  keepAliveS: number | undefined,
  username: string | undefined,
  password: string | undefined,
  isClean: number | undefined,
  packetBytesMax: number | undefined,
];

export interface ClientHost {
  backend: Backend;
  /** Runs `job` once the interpreter is free. */
  post(job: () => void): void;
  /** Replaces the call under `key`. Without `job`, it only cancels. */
  setTimer(key: object, delayMs?: number, job?: () => void): void;
  /** The client takes this much more of the heap, or less. */
  hold(bytes: number): void;
  /** Calls the script's handler. Only from inside a job. */
  tell(event: string, ...values: (string | number | undefined)[]): void;
}

const PACKET_BYTES_MAX_DEFAULT = 1024;
const KEEP_ALIVE_S_DEFAULT = 60;
const CONNACK_TIMEOUT_MS = 5000;
/** A packet is done once TCP acknowledges it: with the next bytes to come, or after Linux's delay. */
const ACK_DELAY_MS = 45;
/** lwIP takes no more than this before the script has read it. */
const WINDOW_BYTES = 4 * 1460;
const CONNACK_BYTES = 4;
const SERVER_NOT_FOUND = -5;
const TIMEOUT_RECEIVING = -2;

const ANSWERS: Packet["cmd"][] = ["puback", "suback", "unsuback"];

const require = createRequire(import.meta.url);

const bytesOf = (text: string): Buffer => Buffer.from(text, "latin1");

interface Outgoing {
  cmd: Packet["cmd"];
  bytes: string;
  /** Of a packet that holds up the queue until the broker answers it. */
  messageId?: number;
}

export class MqttClient {
  private readonly queue: Outgoing[] = [];
  private readonly ackTimer = {};
  /** It is slow to load, and most runs have no NodeMCU. */
  private readonly codec: typeof MqttPacket = require("mqtt-packet");
  private readonly parser = this.codec.parser();
  private will: { topic: string; payload: Buffer } | undefined;
  private connection: Connection | undefined;
  private inFlight: Outgoing | undefined;
  private isAcknowledged = false;
  private isPinging = false;
  private lastMessageId = 0;
  private unreadBytes = 0;
  private heldBytes = 0;

  constructor(
    private readonly host: ClientHost,
    private readonly given: ClientArguments,
  ) {
    this.parser.on("packet", (packet) => this.connection && this.take(packet));
    this.parser.on("error", () => this.end());
  }

  setWill(topic: string, text: string): void {
    this.will = { topic: bytesOf(topic).toString(), payload: bytesOf(text) };
  }

  connect(address: string, port: number): void {
    const post = (job: () => void): void => this.host.post(() => this.connection && job());
    this.connection = this.host.backend.connect(address, port, {
      opened: () => post(() => this.logIn()),
      received: (bytes, onRead) => {
        this.unreadBytes += segmentBytes(bytes.length);
        this.account();
        post(() => {
          this.acknowledge();
          // What shares a segment with the answer to the login is never read.
          const isCutShort = this.inFlight?.cmd === "connect" && !this.connection?.joinsSegments;
          this.parser.parse(bytesOf(isCutShort ? bytes.slice(0, CONNACK_BYTES) : bytes));
          this.unreadBytes -= segmentBytes(bytes.length);
          this.sendNext();
          onRead?.();
        });
      },
      closed: (error) => post(() => this.end(error === undefined ? undefined : SERVER_NOT_FOUND)),
    });
  }

  publish(topic: string, text: string, qos: 0 | 1, retain: boolean): void {
    const payload = bytesOf(text);
    this.add({
      cmd: "publish",
      topic: bytesOf(topic).toString(),
      payload,
      qos,
      messageId: qos ? this.nextMessageId() : undefined,
      dup: false,
      retain,
    });
  }

  subscribe(filter: string, qos: 0 | 1): void {
    const subscriptions = [{ topic: bytesOf(filter).toString(), qos }];
    this.add({ cmd: "subscribe", messageId: this.nextMessageId(), subscriptions });
  }

  unsubscribe(filter: string): void {
    const unsubscriptions = [bytesOf(filter).toString()];
    this.add({ cmd: "unsubscribe", messageId: this.nextMessageId(), unsubscriptions });
  }

  /** It waits its turn, so it cannot end a connection that is stuck. */
  close(): void {
    this.add({ cmd: "disconnect" });
  }

  abandon(): void {
    this.dropQueue();
    this.connection?.abandon();
  }

  private get keepAliveS(): number {
    return this.given[1] || KEEP_ALIVE_S_DEFAULT;
  }

  private nextMessageId(): number {
    this.lastMessageId = (this.lastMessageId % 0xffff) + 1;
    return this.lastMessageId;
  }

  private logIn(): void {
    const [clientId, , username, password, isClean] = this.given;
    this.host.tell("opened");
    this.add({
      cmd: "connect",
      clientId,
      clean: Boolean(isClean),
      keepalive: this.keepAliveS,
      will: this.will,
      ...(username && { username: bytesOf(`${username}`).toString() }),
      ...(password && { password: bytesOf(`${password}`) }),
    });
    this.host.setTimer(this, CONNACK_TIMEOUT_MS, () => this.end(TIMEOUT_RECEIVING));
  }

  private add(packet: Packet): void {
    this.enqueue(packet, packet.messageId);
    this.sendNext();
  }

  private enqueue(packet: Packet, messageId?: number): void {
    const bytes = this.codec.generate(packet).toString("latin1");
    this.queue.push({ cmd: packet.cmd, bytes, messageId });
  }

  private dropQueue(): void {
    for (const { bytes } of this.queue.splice(0)) this.connection?.drop?.(bytes);
  }

  private sendNext(): void {
    if (!this.inFlight && this.connection && this.queue.length > 0) {
      this.inFlight = this.queue.shift() as Outgoing;
      this.isAcknowledged = false;
      this.connection.write(this.inFlight.bytes);
      this.host.setTimer(this.ackTimer, ACK_DELAY_MS, () => this.acknowledge());
    }
    this.account();
  }

  /** The packet in flight is both in the queue and in lwIP. What is being read has been copied. */
  private account(): void {
    let bytes = 0;
    if (this.connection) {
      const sending = this.inFlight?.bytes.length;
      bytes = CONNECTION_BYTES + Math.min(2 * this.unreadBytes, WINDOW_BYTES);
      if (sending) bytes += queuedBytes(sending) + segmentBytes(sending);
      for (const waiting of this.queue) bytes += queuedBytes(waiting.bytes.length);
    }
    this.host.hold(bytes - this.heldBytes);
    this.heldBytes = bytes;
  }

  private acknowledge(): void {
    const command = this.inFlight?.cmd;
    if (!command || this.isAcknowledged || !this.connection) return;
    this.isAcknowledged = true;
    this.host.setTimer(this.ackTimer);
    if (command === "disconnect") return this.end();
    if (command !== "connect") this.keepAlive();
    if (command === "connect" || this.inFlight?.messageId) return;
    this.inFlight = undefined;
    if (command === "publish") this.host.tell("puback");
    this.sendNext();
  }

  /** Every send puts off the ping, so a busy client never finds out that its socket is dead. */
  private keepAlive(): void {
    this.host.setTimer(this, this.keepAliveS * 1000, () => {
      if (this.inFlight) return;
      if (this.isPinging) return this.end();
      this.isPinging = true;
      this.add({ cmd: "pingreq" });
    });
  }

  private take(packet: Packet): void {
    if (packet.cmd === "pingresp") this.isPinging = false;
    if (packet.cmd === "connack") {
      if (packet.returnCode) return this.end(packet.returnCode);
      this.inFlight = undefined;
      this.keepAlive();
      this.host.tell("connect");
    }
    const isAnswer = ANSWERS.includes(packet.cmd) && packet.messageId === this.inFlight?.messageId;
    if (isAnswer) {
      this.inFlight = undefined;
      this.host.tell(packet.cmd);
    }
    if (packet.cmd === "publish") {
      // Even a message that is too long is acknowledged.
      if (packet.qos) this.enqueue({ cmd: "puback", messageId: packet.messageId });
      const isTooLong =
        this.codec.generate(packet).length > (this.given[5] || PACKET_BYTES_MAX_DEFAULT);
      const topic = Buffer.from(packet.topic).toString("latin1");
      this.host.tell(
        isTooLong ? "overflow" : "message",
        topic,
        packet.payload.toString("latin1") || undefined,
      );
    }
  }

  private end(failure?: number): void {
    if (!this.connection) return;
    this.dropQueue();
    this.connection.end();
    this.connection = undefined;
    this.account();
    this.host.setTimer(this);
    this.host.setTimer(this.ackTimer);
    if (failure !== undefined) this.host.tell("connfail", failure);
    this.host.tell("offline");
  }
}
