/** The app's messages. One at QoS 1 is kept, and sent on each new connection, until it is acknowledged. */
import type { Published } from "../core/api.js";
import type { Connection, Outgoing } from "./connection.js";
import { readOptions, toBytes } from "./payload.js";
import { byteLength, isTopic } from "./topics.js";

const BACKLOG_BYTES_MAX = 1024 * 1024;
/** With the overhead, this is what the gateway will hold unacknowledged for one login. */
const WAITING_BYTES_MAX = 4 * 1024 * 1024;
const OVERHEAD_BYTES = 256;
/** The type, the longest length field, the topic's length and the packet id. */
const HEADER_BYTES = 9;
/** A broker refuses a message by closing the connection: at once, or for want of room after 10 s. */
const REFUSAL_MS_MAX = 12_000;
/** From this many such closes running, the oldest message goes alone, to show if it is the cause. */
const REFUSALS_TO_SUSPECT = 2;
const REFUSALS_TO_GIVE_UP = 5;

export interface SenderOwner {
  callApp(fn: Published, error?: Error): void;
  /** Calls it after the running handler, even once the clock has closed. */
  later(fn: () => void): void;
  warn(text: string): void;
  /** A message no longer waits, and its callback has run. */
  onSettled(): void;
}

interface Waiting extends Outgoing {
  bytes: number;
  fn: Published | undefined;
  /** When it was sent on this connection. */
  sentMs?: number | undefined;
}

export class Sender {
  readonly #connection: Connection;
  readonly #packetBytesMax: number;
  readonly #owner: SenderOwner;
  /** Oldest first. */
  readonly #waiting = new Set<Waiting>();
  #waitingBytes = 0;
  /** The connections running that were closed just after the oldest message was sent. */
  #refusalCount = 0;
  #isEnded = false;

  constructor(connection: Connection, packetBytesMax: number, owner: SenderOwner) {
    this.#connection = connection;
    this.#packetBytesMax = packetBytesMax;
    this.#owner = owner;
  }

  get isBusy(): boolean {
    return this.#waiting.size > 0;
  }

  /** False when it is not taken. */
  publish(topic: string, data: unknown, options: unknown = {}, fn?: Published): boolean {
    if (typeof options === "function") return this.publish(topic, data, {}, options as Published);
    const { qos, retain } = readOptions(options, fn);
    const payload = toBytes(data);
    if (!isTopic(topic)) return this.#decline(fn, "bad topic");
    const bytes = byteLength(topic) + payload.length;
    if (HEADER_BYTES + bytes > this.#packetBytesMax) return this.#decline(fn, "message too large");
    if (qos === 0) {
      const { isOnline, backlogBytes } = this.#connection;
      if (!isOnline || backlogBytes >= BACKLOG_BYTES_MAX) return false;
      this.#connection.publish({ topic, payload, retain });
      return true;
    }
    const message = { topic, payload, retain, bytes: OVERHEAD_BYTES + bytes, fn };
    if (this.#isEnded) return this.#decline(fn, "closed");
    if (this.isBusy && this.#waitingBytes + message.bytes > WAITING_BYTES_MAX) {
      return this.#decline(fn, "too much is waiting");
    }
    this.#waiting.add(message);
    this.#waitingBytes += message.bytes;
    if (this.#refusalCount < REFUSALS_TO_SUSPECT) this.#send(message);
    return true;
  }

  /** For each new connection, before the app hears of it. */
  resend(): void {
    for (const message of this.#waiting) {
      if (message.sentMs === undefined) this.#send(message);
      if (this.#refusalCount >= REFUSALS_TO_SUSPECT) return;
    }
  }

  /** A message that the broker will never take would otherwise end every connection, for good. */
  takeDisconnect(): void {
    const [oldest] = this.#waiting;
    const isSoon = performance.now() - (oldest?.sentMs ?? -Infinity) < REFUSAL_MS_MAX;
    for (const message of this.#waiting) message.sentMs = undefined;
    this.#refusalCount = isSoon ? this.#refusalCount + 1 : 0;
    if (this.#refusalCount < REFUSALS_TO_GIVE_UP) return;
    const cause = `the broker refused a message on ${oldest.topic}`;
    this.#owner.warn(cause);
    this.#settle(oldest, cause);
  }

  end(): void {
    this.#isEnded = true;
    if (this.isBusy) this.#owner.warn(`closed with ${this.#waiting.size} unacknowledged`);
    for (const { fn, topic } of this.#waiting)
      this.#decline(fn, `closed without an answer to a message on ${topic}`);
    this.#waiting.clear();
  }

  #send(message: Waiting): void {
    if (!this.#connection.isOnline) return;
    this.#connection.publish(message, () => this.#settle(message));
    message.sentMs = performance.now();
    message.dup = true;
  }

  #settle(message: Waiting, cause?: string): void {
    if (!this.#waiting.delete(message)) return;
    this.#waitingBytes -= message.bytes;
    const wasAlone = this.#refusalCount >= REFUSALS_TO_SUSPECT;
    this.#refusalCount = 0;
    if (wasAlone) this.resend();
    if (message.fn)
      this.#owner.callApp(message.fn, cause === undefined ? undefined : errorOf(cause));
    this.#owner.onSettled();
  }

  #decline(fn: Published | undefined, cause: string): false {
    if (fn) this.#owner.later(() => fn(errorOf(cause)));
    return false;
  }
}

function errorOf(cause: string): Error {
  return new Error(`driftlock: ${cause}`);
}
