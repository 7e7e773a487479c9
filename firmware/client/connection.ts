/** One mqtt.js connection at QoS 0, kept up until it is closed. */
import mqtt, { type MqttClient } from "mqtt";
import { LEAVE_TOPIC, WIRE_FORMAT } from "../core/wire.js";
import type { FullSettings } from "./settings.js";
import { byteLength, isTopic } from "./topics.js";
import { warn } from "./warn.js";

const KEEP_ALIVE_S = 20;
const ANSWER_TIMEOUT_MS = 10_000;
const BACK_OFF_MS_MIN = 1000;
const BACK_OFF_MS_MAX = 8000;
const BACKLOG_BYTES_MAX = 1024 * 1024;
/** The type, the longest length field, and the topic's length. */
const HEADER_BYTES = 7;

export interface ConnectionEvents {
  onConnect(): void;
  onDisconnect(cause: string): void;
  onMessage(text: string, topic: string): void;
}

export class Connection {
  readonly #client: MqttClient;
  readonly #filters = new Set<string>();
  readonly #packetBytesMax: number;
  #isOnline = false;
  #closed: Promise<void> | undefined;

  constructor(settings: FullSettings, bootId: number, events: ConnectionEvents) {
    const { id, broker, password, prefix, packetBytesMax } = settings;
    this.#packetBytesMax = packetBytesMax;
    const client = mqtt.connect(broker, {
      clientId: id,
      ...(password && { username: settings.username ?? id, password }),
      will: { topic: prefix + LEAVE_TOPIC + id, payload: `${WIRE_FORMAT},${bootId}` },
      keepalive: KEEP_ALIVE_S,
      connectTimeout: ANSWER_TIMEOUT_MS,
      reconnectOnConnackError: true,
      resubscribe: false,
      queueQoSZero: false,
    });
    this.#client = client;

    let backOffMs = BACK_OFF_MS_MIN;
    let hasConnected = false;
    let cause = "closed";
    client.on("error", (error) => {
      cause = error.message || String((error as { code?: unknown }).code);
    });
    client.on("connect", () => {
      if (this.#closed) return;
      // Nagle's algorithm would hold a request for 40 ms. A WebSocket has it off already.
      (client.stream as { setNoDelay?(isOn: boolean): void }).setNoDelay?.(true);
      this.#isOnline = hasConnected = true;
      backOffMs = BACK_OFF_MS_MIN;
      for (const filter of this.#filters) client.subscribe(filter);
      events.onConnect();
    });
    // Ahead of mqtt.js's own listener, which reads the period.
    client.prependListener("close", () => {
      if (this.#closed) return;
      client.options.reconnectPeriod = backOffMs * (0.5 + Math.random());
      backOffMs = Math.min(2 * backOffMs, BACK_OFF_MS_MAX);
    });
    client.on("close", () => {
      const wasOnline = this.#isOnline;
      this.#isOnline = false;
      if (wasOnline) events.onDisconnect(cause);
      else if (!hasConnected && !this.#closed) warn(id, cause);
      cause = "closed";
    });
    client.on("message", (topic, payload) => {
      if (this.#closed) return;
      if (payload.length <= packetBytesMax) events.onMessage(payload.toString(), topic);
      else warn(id, `skipped ${payload.length} bytes`);
    });
  }

  /** False when the message cannot be sent. */
  publish(topic: string, text: string, isProtocol = false): boolean {
    const mayGo = (): boolean =>
      isTopic(topic) &&
      HEADER_BYTES + byteLength(topic + text) <= this.#packetBytesMax &&
      this.#client.stream.writableLength < BACKLOG_BYTES_MAX;
    if (!this.#isOnline || !this.#client.connected || !(isProtocol || mayGo())) return false;
    this.#client.publish(topic, text);
    return true;
  }

  subscribe(filter: string): void {
    this.#filters.add(filter);
    if (this.#isOnline) this.#client.subscribe(filter);
  }

  /** Resolves once the broker has read everything, or has been given up on. */
  close(): Promise<void> {
    this.#closed ??= new Promise((resolve) => {
      const deadline = setTimeout(() => {
        this.#client.stream.destroy();
        resolve();
      }, ANSWER_TIMEOUT_MS);
      this.#client.end(!this.#isOnline, () => {
        clearTimeout(deadline);
        resolve();
      });
    });
    this.#isOnline = false;
    return this.#closed;
  }
}
