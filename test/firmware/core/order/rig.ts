/** The built module on a clock, a flash and timers that the test controls. */
import { crc32 } from "node:zlib";
import type { Bounds, MessageHandler, PublishOptions } from "../../../../firmware/core/api.js";
import type { Order, Stamp, SubscribeOptions } from "../../../../firmware/core/order-api.js";
import { matches } from "../../../../firmware/client/topics.js";
import { loadModule, ORDER_PARTS } from "../../../../toolchain/install/espruino-modules.js";

/** Parameters, since `with` would have every name looked up at each use. */
const GLOBALS = "require, setTimeout, console, global, E, getTime, getSerial, process";

const loaders = new Map(
  ["driftlock-order", ...ORDER_PARTS].map((name) => [
    name,
    new Function("exports", `{ ${GLOBALS} }`, `(function () { ${loadModule(name)} })()`),
  ]),
);

export const READ_RAW_MS = /\.(\w+)\(\)\+1/.exec(loadModule("driftlock-options"))![1];

export const NOON_MS = Date.UTC(2030, 0, 1, 12);
export const DAY_MS = 86_400_000;
export const POWER_CUT = "power cut";

export interface Message {
  topic: string;
  text: string;
  isRetained?: boolean;
}

export function around(timeMs: number, halfWidthMs = 2, era = 1): Bounds {
  return { earliest: timeMs - halfWidthMs, latest: timeMs + halfWidthMs, era };
}

/** A sound stamp from a node that the test does not run. */
export function stampFrom(node: string, lamport: number, rest: object = {}): Stamp {
  return { node, lamport, vector: { [node]: 1 }, ...rest };
}

export function envelope(topic: string, data: unknown, stamp: unknown): Message {
  return { topic, text: JSON.stringify({ data, stamp }) };
}

export class TestBoard {
  order!: Order;
  bounds: Bounds | undefined;
  /** The bounds at each stamp of the board's own clock, which counts milliseconds. */
  readonly boundsAt = new Map<number, Bounds>();
  /** The edge whose handler is running. */
  readonly global: { driftlockEdge?: number } = {};
  isOnline = true;
  isFull = false;
  /** The power fails in the next write, after this many bytes. */
  cutAfterBytes: number | undefined;
  writes = 0;
  readonly files = new Map<string, string>();
  readonly sent: Message[] = [];
  readonly warnings: string[] = [];
  /** What handlers and timers threw. */
  readonly errors: unknown[] = [];
  private replacements = 0;
  private nowMs = 0;
  private timers: { atMs: number; fn: () => void }[] = [];
  private subscriptions: [string, MessageHandler][] = [];
  private acknowledged: (() => void)[] = [];
  private unacknowledged: [Message, (() => void) | undefined][] = [];

  constructor(readonly id: string) {
    this.boot();
  }

  get timerCount() {
    return this.timers.length;
  }

  boot() {
    this.timers = [];
    this.subscriptions = [];
    this.unacknowledged = [];
    this.acknowledged = [];
    const loaded: Record<string, object> = {
      Storage: { read: (name: string) => this.files.get(name), readJSON() {}, write: this.write },
    };
    const board = {
      require(name: string) {
        if (!loaded[name]) loaders.get(name)!((loaded[name] = {}), board);
        return loaded[name];
      },
      setTimeout: (fn: () => void, delayMs: number) =>
        this.timers.push({ atMs: this.nowMs + delayMs, fn }),
      console: { log: (text: string) => this.warnings.push(text) },
      global: this.global,
      E: { CRC32: () => crc32(`${this.id} ${this.replacements}`), hwRand() {} },
      getTime() {},
      getSerial() {},
      process: { env: { BOARD: "LINUX" } },
    };
    this.order = (board.require("driftlock-order") as { attach(clock: unknown): Order }).attach({
      id: this.id,
      prefix: "site",
      on: () => () => {},
      bounds: (stamp?: number) => (stamp === undefined ? this.bounds : this.boundsAt.get(stamp)),
      // The build renames what is private, in every module alike.
      [READ_RAW_MS]: (stamp?: number) => stamp ?? this.nowMs,
      publish: (topic: string, text: string, options?: PublishOptions, fn?: () => void) => {
        if (!options?.qos) return this.isOnline && this.sent.push({ topic, text }) > 0;
        if (this.isOnline) this.sent.push({ topic, text });
        if (this.isOnline && fn) this.acknowledged.push(fn);
        else if (!this.isOnline) this.unacknowledged.push([{ topic, text }, fn]);
        return true;
      },
      subscribe: (filter: string, fn: MessageHandler) => {
        this.subscriptions.push([filter, fn]);
        return () => (this.subscriptions = this.subscriptions.filter(([, each]) => each !== fn));
      },
    });
  }

  /** A blank board takes over the id. */
  replace() {
    this.files.clear();
    this.replacements++;
    this.boot();
  }

  /** Ends an outage, or only brings the acknowledgements that are due. */
  connect() {
    this.isOnline = true;
    for (const [message, fn] of this.unacknowledged.splice(0)) {
      this.sent.push(message);
      if (fn) this.acknowledged.push(fn);
    }
    while (this.acknowledged.length > 0) this.acknowledged.shift()!();
  }

  /** Publishes, and returns the message with its stamp. */
  send(topic: string, data?: unknown) {
    const stamp = this.order.publish(topic, data) as Stamp;
    return { ...this.sent.findLast((message) => message.topic === topic)!, stamp };
  }

  /** The list that fills with this subscription's deliveries. */
  listen(filter: string, options?: SubscribeOptions) {
    const inbox: { data: unknown; stamp?: Stamp; topic: string; missedCause?: boolean }[] = [];
    this.order.subscribe(
      filter,
      (data, stamp, topic, missedCause) => inbox.push({ data, stamp, topic, missedCause }),
      options,
    );
    return inbox;
  }

  hear(...messages: Message[]) {
    for (const { topic, text, isRetained = false } of messages) {
      for (const [filter, fn] of this.subscriptions) {
        if (matches(filter, topic)) this.guard(() => fn(text, topic, isRetained));
      }
      this.wait(0);
    }
  }

  /** The stamp of the last event that was reported, such as a receipt. */
  lastReported(): Stamp {
    if (this.isOnline) this.connect();
    return JSON.parse(this.sent.findLast(({ topic }) => topic.startsWith("site/"))!.text)[1];
  }

  wait(durationMs: number) {
    const untilMs = this.nowMs + durationMs;
    while (this.timers.sort((a, b) => a.atMs - b.atMs)[0]?.atMs <= untilMs) {
      const { atMs, fn } = this.timers.shift()!;
      this.nowMs = atMs;
      this.guard(fn);
    }
    this.nowMs = untilMs;
  }

  private guard(fn: () => void) {
    try {
      fn();
    } catch (error) {
      this.errors.push(error);
    }
  }

  /** As in flash, the old text is lost first, and unwritten bytes read as 0xFF. */
  private write = (name: string, text: string) => {
    this.files.delete(name);
    if (this.isFull) throw new Error("Storage is full");
    const { cutAfterBytes = text.length } = this;
    this.files.set(name, text.slice(0, cutAfterBytes).padEnd(text.length, "\xff"));
    this.writes++;
    if (this.cutAfterBytes === undefined) return;
    this.cutAfterBytes = undefined;
    throw POWER_CUT;
  };
}

export const boards = (...ids: string[]) => ids.map((id) => new TestBoard(id));
