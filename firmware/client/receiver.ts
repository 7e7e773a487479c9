/** The subscriptions of the protocol and of the app, on the core's inbox. */
import type { Cancel, MessageHandler } from "../core/api.js";
import { handOut, type Subscription, takersOf } from "../core/inbox/handing.js";
import {
  dropStrays,
  forgetStrays,
  holdStray,
  offerStrays,
  type Strays,
} from "../core/inbox/strays.js";
import { addSubscription, cancelSubscription, type Subscriber } from "../core/inbox/subscribing.js";
import { type Port, PROTOCOL } from "../core/port.js";
import type { Connection, Received } from "./connection.js";
import { isFilter, matches } from "./topics.js";

/** As much as the gateway keeps for one login. */
const STRAY_BYTES_MAX = 8 * 1024 * 1024;
const TOPICS_PER_HANDLER_MAX = 100_000;
/** The text, the topic and `isRetained`. A handler that names one more gets the bytes. */
const USUAL_ARGUMENT_COUNT = 3;

export interface ReceiverOwner extends Pick<Port, "setTimer"> {
  callApp(fn: () => void): void;
  warn(text: string): void;
  onDenied(filter: string): void;
}

export class Receiver implements Subscriber {
  readonly subscriptions: Subscription[] = [];
  connectionCount = 0;
  readonly #connection: Connection;
  readonly #packetBytesMax: number;
  readonly #owner: ReceiverOwner;
  readonly #strays: Strays;
  /** The strays have not been offered to it. */
  #hasNewSubscription = false;
  /** Whether the broker may have more to send, and whether a ping is out to find that out. */
  #mayHaveMore = true;
  #isPinging = false;
  #isClosing = false;

  constructor(connection: Connection, packetBytesMax: number, owner: ReceiverOwner) {
    this.#connection = connection;
    this.#packetBytesMax = packetBytesMax;
    this.#owner = owner;
    this.#strays = {
      port: {
        setTimer: owner.setTimer,
        warn: owner.warn,
        callApp: (fn, ...values) => owner.callApp(() => callHandler(fn, ...values)),
        sendUnsubscribe: (filter) => this.sendUnsubscribe(filter),
        acknowledge: (packetId) => connection.acknowledge(packetId as number),
        reconnect: () => this.#isClosing || connection.restart(),
        levelsOf: (topic) => topic.split("/"),
        matches,
        digest,
        countKeys,
      },
      subscriptions: this.subscriptions,
      topicsMax: TOPICS_PER_HANDLER_MAX,
      heldBytesMax: STRAY_BYTES_MAX,
      held: [],
      timer: {},
    };
  }

  get isAppSubscribed(): boolean {
    return this.subscriptions.some(isApps);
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
      const own = { wanted: filter, fn };
      this.subscriptions.push(own);
      this.sendSubscribe(own);
      return undefined;
    }
    if (typeof (mark ?? fn) !== "function")
      throw new TypeError("driftlock: subscribe has no options");
    const subscription = addSubscription(this, filter, fn, mark, listener);
    this.#hasNewSubscription = true;
    return () => cancelSubscription(this, subscription);
  }

  sendSubscribe(subscription: Subscription): void {
    const filter = subscription.wanted as string;
    this.#mayHaveMore = true;
    this.#connection.subscribe(filter, isApps(subscription) ? 1 : 0, (isRefused) => {
      this.#offerStrays();
      if (!isRefused) return;
      this.#owner.warn(`subscription refused: ${filter}`);
      this.#owner.onDenied(filter);
    });
  }

  sendUnsubscribe(filter: string): void {
    this.#connection.unsubscribe(filter);
  }

  /** For each new connection, before the app hears of it. */
  renew(): void {
    this.connectionCount += 1;
    for (const subscription of this.subscriptions) this.sendSubscribe(subscription);
  }

  takeDisconnect(): void {
    this.#isPinging = false;
    forgetStrays(this.#strays);
  }

  take({ topic, payload, isRetained, packetId }: Received): void {
    const { port, subscriptions, topicsMax } = this.#strays;
    if (isRetained || packetId !== undefined) this.#mayHaveMore = true;
    this.#offerStrays();
    if (payload.length > this.#packetBytesMax) {
      // It is acknowledged, or the broker would send it for ever.
      this.#owner.warn(`skipped ${payload.length} bytes`);
    } else {
      const text = payload.toString("latin1");
      const takers = takersOf(port, subscriptions, topicsMax, topic, text, isRetained);
      const message = { topic, text, isRetained, receipt: packetId };
      if (!takers) return holdStray(this.#strays, message);
      handOut(port, takers, message);
    }
    if (packetId !== undefined) this.#connection.acknowledge(packetId);
  }

  takePong(): void {
    this.#isPinging = false;
  }

  /**
   * For a clock that is closing: true while more may come. A broker answers a ping after all that it
   * can send at once, but may hold more back until those are acknowledged.
   */
  awaitsMore(): boolean {
    this.#isClosing = true;
    if (!this.#connection.isOnline) return false;
    if (this.#isPinging || !this.isAppSubscribed) return this.#isPinging;
    dropStrays(this.#strays);
    this.#isPinging = this.#mayHaveMore;
    this.#mayHaveMore = false;
    if (this.#isPinging) this.#connection.ping();
    return this.#isPinging;
  }

  #offerStrays(): void {
    if (!this.#hasNewSubscription) return;
    this.#hasNewSubscription = false;
    offerStrays(this.#strays);
  }
}

function isApps({ seen }: Subscription): boolean {
  return seen !== undefined;
}

const UTF_8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** The inbox has a character for each byte, as on a board. */
function callHandler(
  fn: MessageHandler,
  characters: string,
  topic: string,
  isRetained: boolean,
): unknown {
  const bytes = new Uint8Array(characters.length).map((_, at) => characters.charCodeAt(at));
  if (fn.length > USUAL_ARGUMENT_COUNT) return fn(UTF_8.decode(bytes), topic, isRetained, bytes);
  return fn(UTF_8.decode(bytes), topic, isRetained);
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
