/** A connection to one address of an outside broker, made again and again until it is closed. */
import { randomBytes } from "node:crypto";
import type { Socket } from "node:net";
import { connect, type MqttClient } from "mqtt";

export interface BrokerLogin {
  username: string;
  password: string | undefined;
  /** PEM certificates to trust in place of Node's own. */
  ca?: string;
}

export interface NodeEvents {
  onReady(): void;
  onTrouble(trouble: Trouble): void;
  onMessage(topic: string, payload: Buffer, isRetained: boolean): void;
}

export interface Trouble {
  cause: string;
  /** Refused outright. A cluster that is electing a leader says nothing, or hangs up. */
  isRefusal: boolean;
}

export const ANSWER_MS_MAX = 5000;
const KEEP_ALIVE_S = 10;
const RECONNECT_MS = 1000;
/** A node that wakes from a freeze may answer a ping or two before it catches up. */
const MISSES_TO_BE_APART = 4;

export class BrokerNode {
  readonly url: string;
  /** It is connected, and subscribed to the claim. */
  isReady = false;
  /** Why it is not ready. Undefined during the first attempt. */
  trouble: Trouble | undefined;
  /** The gateway has heard itself here. For a node that is not in use, that came through another. */
  hasEchoed = false;
  readonly #client: MqttClient;
  readonly #events: NodeEvents;
  #closeCause: Trouble | undefined;
  #isPinging = false;
  /** Roll calls that it has answered since the gateway last heard itself here. */
  #missCount = 0;

  constructor(url: string, login: BrokerLogin, claimTopic: string, events: NodeEvents) {
    this.url = url;
    this.#events = events;
    this.#client = connect(url, {
      username: login.username,
      password: login.password,
      ca: login.ca,
      // Whoever could guess it could evict the gateway.
      clientId: `driftlock${randomBytes(7).toString("hex")}`,
      keepalive: KEEP_ALIVE_S,
      connectTimeout: ANSWER_MS_MAX,
      reconnectPeriod: RECONNECT_MS,
      reconnectOnConnackError: true,
      resubscribe: false,
      queueQoSZero: false,
    });
    this.#client.on("connect", () => {
      // With Nagle's algorithm, a reply could wait 40 ms after it was stamped.
      this.#socket.setNoDelay(true);
      this.subscribe([claimTopic], () => {
        this.isReady = true;
        this.trouble = undefined;
        events.onReady();
      });
    });
    this.#client.on("error", (error) => {
      const { code } = error as NodeJS.ErrnoException;
      // A name with several addresses fails with a code and no message.
      const cause = error.message || String(code);
      this.#closeCause ??= { cause, isRefusal: code !== undefined && code !== "ECONNRESET" };
    });
    this.#client.on("close", () => this.#takeClose());
    this.#client.on("packetreceive", ({ cmd }) => {
      if (cmd !== "pingresp" || !this.#isPinging) return;
      this.#isPinging = false;
      this.#missCount += 1;
    });
    this.#client.on("message", (topic, payload, { retain }) =>
      events.onMessage(topic, payload, retain),
    );
  }

  /** It answers, and yet gets nothing of what the gateway publishes through another node. */
  get isApart(): boolean {
    return this.#missCount >= MISSES_TO_BE_APART;
  }

  /** Whether boards reach it on this machine, at the port that the gateway uses. */
  get isOnThisMachine(): boolean {
    const { localAddress, remoteAddress } = this.#socket;
    return this.url.startsWith("mqtt:") && localAddress === remoteAddress;
  }

  get backlogBytes(): number {
    return this.#socket.writableLength;
  }

  /** Call it when a message of the gateway's own has come back through another node. */
  callRoll(): void {
    if (!this.isReady || this.#isPinging) return;
    this.#isPinging = true;
    this.#client.sendPing();
  }

  noteEcho(): void {
    this.hasEchoed = true;
    this.#missCount = 0;
  }

  /** A refusal ends the connection. */
  subscribe(filters: string[], onGranted: () => void): void {
    this.#client.subscribe(filters, (error, _grants, answer) => {
      if (!error) onGranted();
      else if (answer) this.drop(`it refused a subscription to ${filters.join(", ")}`, true);
    });
  }

  publish(topic: string, payload: string, retain: boolean): void {
    if (this.#client.connected && !this.#client.disconnecting) {
      this.#client.publish(topic, payload, { retain });
    }
  }

  /** Ends this connection, with whatever it has not sent. Another follows. */
  drop(cause: string, isRefusal = false): void {
    this.#closeCause ??= { cause, isRefusal };
    this.#socket.destroy();
  }

  async close(): Promise<void> {
    // A broker that has stopped reading would hold up a polite end for good.
    const timer = setTimeout(() => this.#socket.destroy(), RECONNECT_MS);
    await this.#client.endAsync(!this.#client.connected);
    clearTimeout(timer);
  }

  get #socket(): Socket {
    return this.#client.stream as Socket;
  }

  #takeClose(): void {
    this.isReady = this.#isPinging = false;
    this.trouble = this.#closeCause ?? { cause: "the connection was closed", isRefusal: false };
    this.#closeCause = undefined;
    if (!this.#client.disconnecting) this.#events.onTrouble(this.trouble);
  }
}
