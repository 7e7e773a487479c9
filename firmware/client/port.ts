/** The core's port for Node and browsers. Each clock has its own, so several can share a process. */
import {
  type ClockState,
  createClock,
  reportBrokenClock,
  reportConnected,
  reportDisconnected,
  reportLostTime,
} from "../core/clock.js";
import type { MessageHandler, Payload } from "../core/api.js";
import { type Port, PROTOCOL, type Timer } from "../core/port.js";
import { sendRequest, takeReply } from "../core/prober.js";
import { REPLY_TOPIC } from "../core/wire.js";
import { Connection } from "./connection.js";
import type { Platform, Store, Ticks } from "./platform.js";
import { RawClock } from "./raw-clock.js";
import type { FullSettings } from "./settings.js";
import { isFilter, matches } from "./topics.js";

const WATCH_PERIOD_MS = 1000;
/** `setTimeout` takes a longer delay for none. */
const TIMEOUT_MS_MAX = 2 ** 31 - 1;
/** A daemon may slow `setTimeout` by a tenth, so a wait is made in shrinking parts, lest a lease overrun. */
const WAIT_SHARE = 7 / 8;
const LAST_WAIT_MS_MAX = 10;

type Handle = ReturnType<typeof setTimeout>;

/** A whole number from 1 to 2^31. */
export function drawNonce(): number {
  return (crypto.getRandomValues(new Uint32Array(1))[0] >>> 1) + 1;
}

export class ClientPort implements Port {
  readonly bootId = drawNonce();
  readonly state: ClockState = createClock(this);
  readonly timezone: string;
  readonly ticks: Ticks;
  readonly #settings: FullSettings;
  readonly #store: Store;
  readonly #rawClock: RawClock;
  readonly #connection: Connection;
  readonly #handles = new Set<Handle>();
  #subscriptions: { filter: string; fn: MessageHandler }[] = [];
  #isClosed = false;

  constructor(settings: FullSettings, platform: Platform, store: Store) {
    this.#settings = settings;
    this.#store = store;
    this.ticks = platform.openTicks();
    this.timezone = settings.timezone ?? "UTC";
    const { state } = this;
    const replyTopic = settings.prefix + REPLY_TOPIC + settings.id;
    this.#connection = new Connection(settings, this.bootId, {
      onConnect: () => reportConnected(state),
      onDisconnect: (cause) => reportDisconnected(state, cause),
      onMessage: (text, topic) => {
        if (topic === replyTopic) return takeReply(state, text, this.rawMs());
        for (const { filter, fn } of this.#subscriptions) {
          if (matches(filter, topic)) this.callApp(() => fn(text, topic, false));
        }
      },
    });
    this.#connection.subscribe(replyTopic);
    this.#rawClock = new RawClock(this.ticks, platform.pauseMsMax, () => {
      // Before the first request there is no evidence to spoil, but there may be stamps.
      if (state.sequence === 0) return reportLostTime(state, 0);
      reportBrokenClock(state);
      this.setTimer({}, () => sendRequest(state), 0);
    });
    this.#watch();
  }

  /** Bound, since the core hands it on. */
  readonly rawMs = (stampMs?: number): number => this.#rawClock.read(stampMs);

  setTimer(timer: Timer, fn?: () => void, delayRawMs = 0, outlivesClose = false): void {
    clearTimeout(timer.handle as Handle);
    this.#handles.delete(timer.handle as Handle);
    timer.handle = undefined;
    if (!fn || (this.#isClosed && !outlivesClose)) return;
    const dueMs = this.ticks.nowMs() + delayRawMs;
    const isLastWait = delayRawMs <= LAST_WAIT_MS_MAX;
    const handle = setTimeout(
      () => {
        const leftMs = dueMs - this.ticks.nowMs();
        if (!isLastWait && leftMs > 0) return this.setTimer(timer, fn, leftMs, outlivesClose);
        this.setTimer(timer);
        this.callApp(fn);
      },
      isLastWait ? Math.max(delayRawMs, 0) : Math.min(delayRawMs * WAIT_SHARE, TIMEOUT_MS_MAX),
    );
    timer.handle = handle;
    if (!outlivesClose) this.#handles.add(handle);
  }

  callApp<A, B>(fn: (a: A, b: B) => void, ...values: [a?: A, b?: B]): void {
    try {
      fn(...(values as [A, B]));
    } catch (error) {
      this.#settings.onError(error);
    }
  }

  publish(topic: string, data: Payload, options?: unknown): number | undefined {
    const rawMs = this.rawMs();
    return this.#connection.publish(topic, String(data), options === PROTOCOL) ? rawMs : undefined;
  }

  subscribe(filter: string, fn: MessageHandler): undefined {
    if (!isFilter(filter)) throw new TypeError(`driftlock: bad filter ${filter}`);
    // A new list, since a delivery may be walking the old one.
    this.#subscriptions = [...this.#subscriptions, { filter, fn }];
    this.#connection.subscribe(filter);
  }

  close(fn?: () => void): void {
    if (!this.#isClosed) this.#store.close?.();
    this.#isClosed = true;
    for (const handle of this.#handles) clearTimeout(handle);
    void this.#connection.close().then(() => fn && this.callApp(fn));
  }

  /** Throws once the store is no longer this node's, since its stamps could then be another's. */
  assertOwner(): void {
    if (this.#isClosed) throw new Error(`driftlock: the clock "${this.#settings.id}" is closed`);
    this.#store.assertOwned?.();
  }

  load(name: string): string | undefined {
    this.assertOwner();
    return this.#store.load(name);
  }

  save(name: string, text: string): void {
    this.assertOwner();
    this.#store.save(name, text);
  }

  encode(fields: (number | string)[]): string {
    return fields.join();
  }

  decode(text: string): number[] {
    return text.split(",").map(Number);
  }

  #watch(): void {
    this.setTimer({}, () => this.#watch(), WATCH_PERIOD_MS);
    this.rawMs();
  }
}
