/** The core's port for Node and browsers. Each clock has its own, so several can share a process. */
import type { Cancel, MessageHandler, Payload, Published } from "../core/api.js";
import {
  type ClockState,
  createClock,
  reportBrokenClock,
  reportConnected,
  reportDisconnected,
  reportLostTime,
} from "../core/clock.js";
import { emit } from "../core/events.js";
import { type Port, PROTOCOL, type Timer } from "../core/port.js";
import { sendRequest, takeReply } from "../core/prober.js";
import { GRANTS_TOPIC, REPLY_TOPIC, REQUEST_TOPIC } from "../core/wire.js";
import { ANSWER_TIMEOUT_MS, Connection } from "./connection.js";
import { Grants } from "./grants.js";
import type { Platform, Store, Ticks } from "./platform.js";
import { RawClock } from "./raw-clock.js";
import { Receiver } from "./receiver.js";
import { Sender } from "./sender.js";
import type { FullSettings } from "./settings.js";
import { warn } from "./warn.js";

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
  readonly #sender: Sender;
  readonly #receiver: Receiver;
  readonly #grants: Grants;
  /** Both are set by `close`. */
  #closing: { deadlineMs: number; timer: Handle; onEnded(): void } | undefined;
  #closed: Promise<void> | undefined;
  #hasLeft = false;

  constructor(settings: FullSettings, platform: Platform, store: Store) {
    this.#settings = settings;
    this.#store = store;
    this.ticks = platform.openTicks();
    this.timezone = settings.timezone ?? "UTC";
    const { state } = this;
    const replyTopic = settings.prefix + REPLY_TOPIC + settings.id;
    const grantsTopic = settings.prefix + GRANTS_TOPIC;
    // Any other login has rules that the gateway does not know.
    const hasIssuedLogin = (settings.username ?? settings.id) === settings.id;
    const connection = new Connection(settings, this.bootId, {
      onConnect: () => {
        if (hasIssuedLogin) connection.subscribe(grantsTopic, 0, () => {});
        this.#receiver.renew();
        this.#sender.resend();
        if (this.#closed) this.#leaveIfIdle();
        else reportConnected(state);
      },
      onDisconnect: (cause) => {
        this.#receiver.takeDisconnect();
        this.#sender.takeDisconnect();
        if (this.#closed) this.#leaveIfIdle();
        else reportDisconnected(state, cause);
      },
      onMessage: (message) => {
        if (message.topic === grantsTopic && hasIssuedLogin) {
          return this.#grants.take(message.payload.toString());
        }
        if (message.topic !== replyTopic) return this.#receiver.take(message);
        connection.noteTimeReply();
        if (!this.#closed) takeReply(state, message.payload.toString(), this.rawMs());
      },
      onPong: () => {
        this.#receiver.takePong();
        this.#leaveIfIdle();
      },
    });
    const owner = {
      callApp: this.callApp.bind(this),
      warn: (text: string) => warn(settings.id, text),
    };
    this.#connection = connection;
    this.#grants = new Grants(settings.prefix, owner.warn);
    this.#sender = new Sender(connection, settings.packetBytesMax, {
      ...owner,
      later: (fn) => this.setTimer({}, fn, 0, true),
      onSettled: () => this.#leaveIfIdle(),
    });
    this.#receiver = new Receiver(connection, settings.packetBytesMax, {
      ...owner,
      setTimer: this.setTimer.bind(this),
      onDenied: (filter) => emit(state, "denied", filter),
    });
    this.#receiver.subscribe(replyTopic, () => {}, PROTOCOL);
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
    if (!fn || (this.#closed && !outlivesClose)) return;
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
      const result: unknown = fn(...(values as [A, B]));
      // An `async` callback throws by rejecting.
      if (result instanceof Promise) result.catch((error) => this.#settings.onError(error));
    } catch (error) {
      this.#settings.onError(error);
    }
  }

  publish(topic: string, data: Payload, options?: unknown, fn?: Published): number | undefined {
    const rawMs = this.rawMs();
    if (options !== PROTOCOL) {
      if (!this.#sender.publish(topic, data, options, fn)) return undefined;
      this.#grants.check(topic);
      return rawMs;
    }
    if (this.#closed || !this.#connection.isOnline) return undefined;
    this.#connection.publish({ topic, payload: String(data) });
    const { prefix, id } = this.#settings;
    if (topic === prefix + REQUEST_TOPIC + id) this.#connection.noteTimeRequest();
    return rawMs;
  }

  subscribe(
    filter: string,
    fn: MessageHandler,
    mark?: unknown,
    listener?: object,
  ): Cancel | undefined {
    // While the clock closes, only the app's handlers run.
    const untilClosed: MessageHandler = (...values) => this.#closed ?? fn(...values);
    const handler = mark === PROTOCOL ? untilClosed : fn;
    const cancel = this.#receiver.subscribe(filter, handler, mark, listener);
    this.#grants.check(filter);
    return cancel;
  }

  close(fn?: () => void): void {
    if (!this.#closed) {
      for (const handle of this.#handles) clearTimeout(handle);
      this.#closed = new Promise((onEnded) => {
        const timer = setTimeout(() => this.leave(), ANSWER_TIMEOUT_MS);
        this.#closing = { deadlineMs: performance.now() + ANSWER_TIMEOUT_MS, timer, onEnded };
      });
      if (this.#sender.isBusy) this.#connection.hurry();
      // Later, since the handler that closes may be a message's, which is still to be acknowledged.
      if (this.#receiver.isAppSubscribed) queueMicrotask(() => this.#leaveIfIdle());
      else this.#leaveIfIdle();
    }
    // After the callbacks of the messages that were given up.
    if (fn) void this.#closed.then(() => this.setTimer({}, fn, 0, true));
  }

  /** Makes a clock that is closing wait no longer, and give up its store. */
  leave(): void {
    if (!this.#closing || this.#hasLeft) return;
    this.#hasLeft = true;
    const { deadlineMs, timer, onEnded } = this.#closing;
    clearTimeout(timer);
    this.#store.close?.();
    this.#sender.end();
    void this.#connection.end(Math.max(deadlineMs - performance.now(), 0)).then(onEnded);
  }

  /** Throws once the store is no longer this node's, since its stamps could then be another's. */
  assertOwner(): void {
    if (this.#hasLeft) throw new Error(`driftlock: the clock "${this.#settings.id}" is closed`);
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

  remove(name: string): void {
    this.assertOwner();
    if (this.#store.remove) this.#store.remove(name);
    else this.#store.save(name, "");
  }

  get packetBytesMax(): number {
    return this.#settings.packetBytesMax;
  }

  encode(fields: (number | string)[]): string {
    return fields.join();
  }

  decode(text: string): number[] {
    return text.split(",").map(Number);
  }

  #leaveIfIdle(): void {
    if (!this.#closing || this.#hasLeft) return;
    // The receiver goes first, since its handlers may publish.
    if (!this.#receiver.awaitsMore() && !this.#sender.isBusy) this.leave();
  }

  #watch(): void {
    this.setTimer({}, () => this.#watch(), WATCH_PERIOD_MS);
    this.rawMs();
  }
}
