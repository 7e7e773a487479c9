/** Subscriptions: the protocol's own, and the app's, which the core's inbox keeps. */
import type { Cancel, MessageHandler } from "../core/api.js";
import {
  addSubscription,
  createInbox,
  dropStrays,
  type Inbox,
  renewSubscriptions,
  takeIncoming,
} from "../core/inbox.js";
import { type Port, PROTOCOL } from "../core/port.js";
import type { Connection, Received } from "./connection.js";
import { isFilter, matches } from "./topics.js";

const STRAY_BYTES_MAX = 8 * 1024 * 1024;
const TOPICS_PER_HANDLER_MAX = 100_000;

export interface ReceiverOwner extends Pick<Port, "setTimer"> {
  callApp(fn: () => void): void;
  warn(text: string): void;
  onDenied(filter: string): void;
}

export class Receiver {
  readonly #connection: Connection;
  readonly #packetBytesMax: number;
  readonly #owner: ReceiverOwner;
  readonly #inbox: Inbox;
  #ownSubscriptions: { filter: string; fn: MessageHandler }[] = [];
  /** Whether the broker may have more to send, and whether a ping is out to find that out. */
  #mayHaveMore = true;
  #isPinging = false;

  constructor(connection: Connection, packetBytesMax: number, owner: ReceiverOwner) {
    this.#connection = connection;
    this.#packetBytesMax = packetBytesMax;
    this.#owner = owner;
    this.#inbox = createInbox({
      setTimer: owner.setTimer,
      warn: owner.warn,
      // The inbox has a character for each byte, as on a board. Only a handler that asks gets bytes.
      callApp(fn, characters, topic, isRetained) {
        const bytes = new Uint8Array(characters.length).map((_, at) => characters.charCodeAt(at));
        const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
        owner.callApp(() =>
          fn.length > 3 ? fn(text, topic, isRetained, bytes) : fn(text, topic, isRetained),
        );
      },
      sendSubscribe: (filter) => this.#sendSubscribe(filter, 1),
      sendUnsubscribe: (filter) => {
        if (!this.#ownSubscriptions.some((own) => own.filter === filter))
          connection.unsubscribe(filter);
      },
      acknowledge: (packetId) => connection.acknowledge(packetId as number),
      matches,
      levelsOf: (topic) => topic.split("/"),
      digest,
      countKeys,
    });
    this.#inbox.strayBytesMax = STRAY_BYTES_MAX;
    this.#inbox.topicsMax = TOPICS_PER_HANDLER_MAX;
  }

  /** By the app. */
  get isSubscribed(): boolean {
    return this.#inbox.subscriptions.length > 0;
  }

  subscribe(
    filter: string,
    fn: MessageHandler,
    mark: unknown,
    listener?: object,
  ): Cancel | undefined {
    if (!isFilter(filter)) throw new TypeError(`driftlock: bad filter ${filter}`);
    if (typeof fn !== "function") throw new TypeError("driftlock: bad handler");
    if (mark === PROTOCOL) {
      // A new list, since a delivery may be walking the old one.
      this.#ownSubscriptions = [...this.#ownSubscriptions, { filter, fn }];
      this.#sendSubscribe(filter, 0);
      return undefined;
    }
    if (typeof (mark ?? fn) !== "function")
      throw new TypeError("driftlock: subscribe has no options");
    return addSubscription(this.#inbox, filter, fn, mark ?? fn, listener);
  }

  /** For each new connection, before the app hears of it. */
  renew(): void {
    this.#isPinging = false;
    for (const { filter } of this.#ownSubscriptions) this.#sendSubscribe(filter, 0);
    renewSubscriptions(this.#inbox);
  }

  /** Once the clock is closing, only the app's handlers run. */
  take({ topic, payload, isRetained, packetId }: Received, isClosing: boolean): void {
    if (isRetained || packetId !== undefined) this.#mayHaveMore = true;
    if (payload.length > this.#packetBytesMax) {
      this.#owner.warn(`skipped ${payload.length} bytes`);
      // Or the broker would send it for ever.
      if (packetId !== undefined) this.#connection.acknowledge(packetId);
      return;
    }
    const own = this.#ownSubscriptions.filter(({ filter }) => matches(filter, topic));
    for (const { fn } of isClosing ? [] : own) {
      this.#owner.callApp(() => fn(payload.toString(), topic, isRetained));
    }
    const message = { topic, text: payload.toString("latin1"), isRetained, receipt: packetId };
    takeIncoming(this.#inbox, message, own.length > 0);
  }

  takePong(): void {
    this.#isPinging = false;
  }

  /**
   * For a clock that is closing: true while more may come. A broker answers a ping after all that it
   * can send at once, but may hold more back until those are acknowledged.
   */
  awaitsMore(): boolean {
    if (!this.#connection.isOnline) return false;
    if (this.#isPinging || !this.isSubscribed) return this.#isPinging;
    dropStrays(this.#inbox);
    this.#isPinging = this.#mayHaveMore;
    this.#mayHaveMore = false;
    if (this.#isPinging) this.#connection.ping();
    return this.#isPinging;
  }

  #sendSubscribe(filter: string, qos: 0 | 1): void {
    this.#mayHaveMore = true;
    this.#connection.subscribe(filter, qos, () => {
      this.#owner.warn(`subscription refused: ${filter}`);
      this.#owner.onDenied(filter);
    });
  }
}

/** Two 32-bit FNV-1a hashes with different multipliers, cut to the 53 bits of a whole number. */
function digest(text: string): number {
  let [low, high] = [0x811c9dc5, 0x811c9dc5];
  for (let at = 0; at < text.length; at++) {
    low = Math.imul(low ^ text.charCodeAt(at), 0x01000193);
    high = Math.imul(high ^ text.charCodeAt(at), 0x9e3779b1);
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

const counts = new WeakMap<object, { count: number; usesLeft: number }>();

/** Counting takes as long as the record is, so a count is used again, and may be an eighth too low. */
function countKeys(record: object): number {
  const known = counts.get(record);
  if (known !== undefined && known.usesLeft-- > 0) return known.count;
  const count = Object.keys(record).length;
  counts.set(record, { count, usesLeft: count / 8 });
  return count;
}
