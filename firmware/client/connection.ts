/** One mqtt.js connection with a kept session, made again and again until it is ended. Each takes the next address. */
import mqtt, { type IPublishPacket, type MqttClient } from "mqtt";
import { LEAVE_TOPIC, WIRE_FORMAT } from "../core/wire.js";
import type { FullSettings } from "./settings.js";
import { warn } from "./warn.js";

const KEEP_ALIVE_S = 20;
export const ANSWER_TIMEOUT_MS = 10_000;
/** With another address to go to, a silent one is left sooner: after one and a half of these. */
const CLUSTER_KEEP_ALIVE_S = 8;
const CLUSTER_CONNECT_TIMEOUT_MS = 5000;
/** The gateway may be what is down, so this doubles with each address that is left in vain. */
const UNANSWERED_REQUESTS_MIN = 2;
const UNANSWERED_REQUESTS_MAX = 32;
const BACK_OFF_MS_MIN = 1000;
const BACK_OFF_MS_MAX = 8000;
const SUBSCRIPTION_REFUSED = 0x80;
const PUBACK_HEADER = [0x40, 2];
/** Given an error, mqtt.js reads on and does not acknowledge the message. */
const NOT_YET = new Error("The message is acknowledged later");

export interface Received {
  topic: string;
  payload: { length: number; toString(encoding?: "latin1"): string };
  isRetained: boolean;
  /** Only at QoS 1. */
  packetId: number | undefined;
}

export interface Outgoing {
  topic: string;
  payload: Uint8Array | string;
  retain?: boolean;
  dup?: boolean;
}

export interface ConnectionEvents {
  onConnect(): void;
  onDisconnect(cause: string): void;
  onMessage(message: Received): void;
  /** The broker has answered every ping. */
  onPong(): void;
}

export class Connection {
  readonly #client: MqttClient;
  readonly #settings: FullSettings;
  #isOnline = false;
  #unansweredCount = 0;
  #unansweredMax = UNANSWERED_REQUESTS_MIN;
  #backOffMs = BACK_OFF_MS_MIN;
  #backOffMsMax = BACK_OFF_MS_MAX;
  #pingCount = 0;
  #ended: Promise<void> | undefined;

  constructor(settings: FullSettings, bootId: number, events: ConnectionEvents) {
    const { id, broker, addresses, password, prefix } = settings;
    const isCluster = addresses.length > 1;
    const client = mqtt.connect(broker, {
      clientId: id,
      clean: false,
      ...(password && { username: settings.username ?? id, password }),
      will: { topic: prefix + LEAVE_TOPIC + id, payload: `${WIRE_FORMAT},${bootId}` },
      keepalive: KEEP_ALIVE_S,
      connectTimeout: ANSWER_TIMEOUT_MS,
      ...(isCluster && {
        servers: addresses.map(({ host, port }) => ({ host, port })),
        keepalive: CLUSTER_KEEP_ALIVE_S,
        connectTimeout: CLUSTER_CONNECT_TIMEOUT_MS,
      }),
      reconnectOnConnackError: true,
      // The default would give out an id that a long-waiting message still has.
      messageIdProvider: new mqtt.UniqueMessageIdProvider(),
      resubscribe: false,
      queueQoSZero: false,
    });
    this.#client = client;
    this.#settings = settings;

    let hasConnected = false;
    let usedAddress = this.#address;
    let failureCount = 0;
    let cause = "closed";
    /** A session's messages can come before mqtt.js reports the connection. They wait for that. */
    let takeEarlyMessage: (() => void) | undefined;
    client.on("error", (error) => {
      cause = error.message || String((error as { code?: unknown }).code);
    });
    client.on("connect", () => {
      if (this.#ended) return;
      // Nagle's algorithm would hold a request for 40 ms. A WebSocket has it off already.
      (client.stream as { setNoDelay?(isOn: boolean): void }).setNoDelay?.(true);
      this.#isOnline = hasConnected = true;
      this.#backOffMs = BACK_OFF_MS_MIN;
      this.#unansweredCount = failureCount = 0;
      if (usedAddress !== this.#address) warn(id, `moved to ${this.#address}`);
      usedAddress = this.#address;
      events.onConnect();
      takeEarlyMessage?.();
    });
    // Ahead of mqtt.js's own listener, which reads the period.
    client.prependListener("close", () => {
      if (this.#ended) return;
      client.options.reconnectPeriod = this.#backOffMs * (0.5 + Math.random());
      if (++failureCount % addresses.length > 0) return;
      this.#backOffMs = Math.min(2 * this.#backOffMs, this.#backOffMsMax);
    });
    client.on("close", () => {
      const wasOnline = this.#isOnline;
      this.#isOnline = false;
      this.#pingCount = 0;
      takeEarlyMessage = undefined;
      this.#forgetUnanswered();
      if (wasOnline) events.onDisconnect(cause);
      else if (!hasConnected && !this.#ended)
        warn(id, isCluster ? `${this.#address}: ${cause}` : cause);
      cause = "closed";
    });
    client.on("packetsend", ({ cmd }) => {
      if (cmd === "pingreq") this.#pingCount += 1;
    });
    client.on("packetreceive", ({ cmd }) => {
      if (cmd === "pingresp" && --this.#pingCount === 0) events.onPong();
    });
    client.handleMessage = (packet, done) => {
      const take = (): void => {
        takeEarlyMessage = undefined;
        if (this.#isOnline) events.onMessage(toReceived(packet));
        done(NOT_YET);
      };
      if (this.#isOnline || this.#ended || !client.connected) take();
      else takeEarlyMessage = take;
    };
  }

  get isOnline(): boolean {
    return this.#isOnline && this.#client.connected;
  }

  get backlogBytes(): number {
    return this.#client.stream.writableLength;
  }

  /** Only while online. With `onAcknowledged` it goes at QoS 1, on this connection alone. */
  publish(
    { topic, payload, retain = false, dup = false }: Outgoing,
    onAcknowledged?: () => void,
  ): void {
    const options = { qos: onAcknowledged ? 1 : 0, retain, dup } as const;
    // Its types ask for a Buffer, which a browser lacks.
    const done = onAcknowledged && ((error?: Error) => error ?? onAcknowledged());
    this.#client.publish(topic, payload as string, options, done);
  }

  subscribe(filter: string, qos: 0 | 1, onAnswer: (isRefused: boolean) => void): void {
    if (!this.isOnline) return;
    this.#client.subscribe(filter, { qos }, (_error, _grants, answer) => {
      if (answer && this.#isOnline) onAnswer(answer.granted[0] === SUBSCRIPTION_REFUSED);
    });
  }

  unsubscribe(filter: string): void {
    if (this.isOnline) this.#client.unsubscribe(filter);
  }

  acknowledge(packetId: number): void {
    if (!this.isOnline) return;
    this.#client.stream.write(Uint8Array.of(...PUBACK_HEADER, packetId >> 8, packetId & 0xff));
  }

  ping(): void {
    if (this.isOnline) this.#client.sendPing();
  }

  /** Ends this connection after what has been written. Another follows. */
  restart(): void {
    this.#client.stream.end();
  }

  /** Leaves an address that takes connections, and yet leads to no gateway. */
  noteTimeRequest(): void {
    if (this.#settings.addresses.length === 1) return;
    if (this.#unansweredCount++ < this.#unansweredMax) return;
    this.#unansweredMax = Math.min(2 * this.#unansweredMax, UNANSWERED_REQUESTS_MAX);
    warn(
      this.#settings.id,
      `no gateway answers through ${this.#address}. Is it running, and is every address a node of its cluster?`,
    );
    this.#client.stream.destroy();
  }

  noteTimeReply(): void {
    this.#unansweredCount = 0;
    this.#unansweredMax = UNANSWERED_REQUESTS_MIN;
  }

  /** For when little time is left: it tries now, and backs off no further. */
  hurry(): void {
    this.#backOffMs = this.#backOffMsMax = BACK_OFF_MS_MIN;
    if (!this.#isOnline && this.#client.stream.destroyed) this.#client.reconnect();
  }

  /** Resolves once the broker has read everything, or after `waitMsMax`. */
  end(waitMsMax: number): Promise<void> {
    const wasOnline = this.#isOnline;
    this.#isOnline = false;
    this.#ended ??= new Promise((resolve) => {
      const deadline = setTimeout(() => {
        this.#client.stream.destroy();
        resolve();
      }, waitMsMax);
      this.#forgetUnanswered();
      this.#client.end(!wasOnline, () => {
        clearTimeout(deadline);
        resolve();
      });
    });
    return this.#ended;
  }

  /** The one that is in use, or being tried. */
  get #address(): string {
    const { addresses } = this.#settings;
    const { host, port } = this.#client.options;
    return (addresses.find((each) => each.host === host && each.port === port) ?? addresses[0])
      .name;
  }

  /** mqtt.js would send them again one by one, and neither connect nor end until each was answered. */
  #forgetUnanswered(): void {
    for (const packetId of Object.keys(this.#client.outgoing)) {
      this.#client.removeOutgoingMessage(Number(packetId));
    }
  }
}

function toReceived({ topic, payload, retain, qos, messageId }: IPublishPacket): Received {
  return { topic, payload, isRetained: retain, packetId: qos === 1 ? messageId : undefined };
}
