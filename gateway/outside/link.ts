/** The gateway's connection to an outside broker, and its claim on the prefix there. */
import { randomBytes } from "node:crypto";
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { connect, type MqttClient } from "mqtt";
import type { Logger } from "pino";
import { hostRawClock } from "../../firmware/client/node-raw-clock.js";
import { ASK_ROW_TOPIC } from "../../firmware/core/wire.js";
import { DEFAULT_LIMITS } from "../services/broker-rules/limits.js";
import type { Publish } from "../network/publish.js";
import { CLAIM_LEASE_MS, CLAIM_TOPIC, Claim } from "./claim.js";
import { loadFolderId } from "./identity.js";
import { BOARD_TOPICS } from "./topics.js";

export interface OutsideOptions {
  /** `mqtt://` or `mqtts://`, with a port and no login. */
  url: string;
  username: string;
  password: string | undefined;
  /** PEM certificates to trust in place of Node's own. */
  ca?: string;
  /** Takes the prefix from another data folder, unless that one's gateway is running. */
  takeOver?: boolean;
  /** It must be the same for every gateway on the prefix. */
  leaseMs?: number;
}

const KEEP_ALIVE_S = 10;
const RECONNECT_MS = 1000;
const ANSWER_MS_MAX = 5000;
const POLL_MS = 50;

export class OutsideLink {
  readonly claim: Claim;
  readonly leaseMs: number;
  readonly port: number;
  /** Resolves, with the cause, when the gateway must stop. */
  readonly failed: Promise<Error>;
  /** Takes each message from a board, unless it is a retained one. */
  onMessage: (topic: string, payload: Buffer) => void = () => {};
  readonly #options: OutsideOptions;
  readonly #prefix: string;
  readonly #log: Logger;
  readonly #client: MqttClient;
  #failure: Error | undefined;
  #reportFailure: (failure: Error) => void = () => {};
  #hasStarted = false;
  readonly #retained = new Map<string, string>();
  readonly #loggedCauses = new Set<string>();

  constructor(options: OutsideOptions, prefix: string, dataDir: string, log: Logger) {
    this.#options = options;
    this.#prefix = prefix;
    this.#log = log;
    this.port = Number(new URL(options.url).port);
    this.leaseMs = options.leaseMs ?? CLAIM_LEASE_MS;
    this.failed = new Promise((resolve) => (this.#reportFailure = resolve));
    this.claim = new Claim({
      prefix,
      folder: loadFolderId(dataDir),
      takeOver: options.takeOver ?? false,
      leaseMs: this.leaseMs,
      nowMs: () => hostRawClock.nowMs(),
      publish: (payload, retain) => this.#send(prefix + CLAIM_TOPIC, payload, retain),
      onRefused: (cause) => this.#fail(cause),
    });
    this.#client = connect(options.url, {
      username: options.username,
      password: options.password,
      ca: options.ca,
      // Whoever could guess it could evict the gateway.
      clientId: `driftlock${randomBytes(7).toString("hex")}`,
      keepalive: KEEP_ALIVE_S,
      connectTimeout: ANSWER_MS_MAX,
      reconnectPeriod: RECONNECT_MS,
      reconnectOnConnackError: true,
      resubscribe: false,
      queueQoSZero: false,
    });
    this.#client.on("connect", () => this.#subscribe());
    this.#client.on("error", (error) => {
      // A name with several addresses fails with a code and no message.
      this.#noteTrouble(error.message || String((error as NodeJS.ErrnoException).code));
    });
    this.#client.on("close", () => {
      this.claim.disconnect();
      if (!this.#client.disconnecting) this.#noteTrouble("the connection was closed");
    });
    this.#client.on("message", (topic, payload, { retain }) => {
      if (topic === prefix + CLAIM_TOPIC) this.claim.hear(payload.toString(), retain);
      else if (!retain) this.onMessage(topic, payload);
    });
  }

  /** Listens for another gateway, and learns its highest era. Call it before the clock starts. */
  async survey(): Promise<void> {
    await this.#waitUntil(() => {
      this.claim.ask();
      return this.claim.isCaughtUp;
    });
  }

  /** From here on a lost connection is tried again. Until then it ends the start. */
  async start(isReady: () => boolean): Promise<void> {
    await this.#waitUntil(isReady);
    this.#hasStarted = true;
  }

  /** Whether boards reach the broker on this machine, at the port that the gateway uses. */
  get isBesideBroker(): boolean {
    const { localAddress, remoteAddress } = this.#client.stream as Socket;
    return this.#options.url.startsWith("mqtt:") && localAddress === remoteAddress;
  }

  /** Every message may be lost, so one that a stalled broker cannot take is dropped. */
  readonly publish: Publish = (topic, payload) => {
    if (this.#client.stream.writableLength > DEFAULT_LIMITS.backlogBytesMax) return;
    this.#send(topic, payload, false);
  };

  /** Once for each connection, since a broker that restarts may have lost it. */
  readonly retain: Publish = (topic, payload) => {
    if (this.#retained.get(topic) === payload) return;
    this.#retained.set(topic, payload);
    this.#send(topic, payload, true);
  };

  async close(): Promise<void> {
    // A broker that has stopped reading would hold up a polite end for good.
    const timer = setTimeout(() => this.#client.stream.destroy(), RECONNECT_MS);
    await this.#client.endAsync(!this.#client.connected);
    clearTimeout(timer);
  }

  async #waitUntil(isDone: () => boolean): Promise<void> {
    const deadlineMs = performance.now() + 2 * ANSWER_MS_MAX;
    while (this.#failure === undefined && !isDone()) {
      if (performance.now() > deadlineMs) {
        const { url, username } = this.#options;
        this.#fail(`${url} must let "${username}" read and write ${this.#prefix}/#: check its ACL`);
      }
      await sleep(POLL_MS);
    }
    if (this.#failure !== undefined) throw this.#failure;
  }

  #subscribe(): void {
    // With Nagle's algorithm, a reply could wait 40 ms after it was stamped.
    (this.#client.stream as Socket).setNoDelay(true);
    const filters = [CLAIM_TOPIC, ...[...BOARD_TOPICS, ASK_ROW_TOPIC].map((kind) => `${kind}+`)];
    this.#client.subscribe(
      filters.map((filter) => this.#prefix + filter),
      (error) => {
        if (error) {
          this.#noteTrouble(`${error.message} under ${this.#prefix}/`);
          this.#client.stream.destroy();
          return;
        }
        this.claim.connect();
        this.#retained.clear();
        this.#loggedCauses.clear();
        this.#log.info({ broker: this.#options.url }, "Connected to the broker");
      },
    );
  }

  #send(topic: string, payload: string, retain: boolean): void {
    if (this.#client.connected && !this.#client.disconnecting) {
      this.#client.publish(topic, payload, { retain });
    }
  }

  /** An outage is logged once for each cause, however long it lasts. */
  #noteTrouble(cause: string): void {
    const { url, username } = this.#options;
    if (!this.#hasStarted) return this.#fail(`Cannot use ${url} as "${username}": ${cause}`);
    if (this.#loggedCauses.has(cause)) return;
    this.#loggedCauses.add(cause);
    this.#log.error({ broker: url, cause }, "No time is served until the broker is back");
  }

  #fail(cause: string): void {
    this.#failure ??= new Error(cause);
    this.#reportFailure(this.#failure);
  }
}
