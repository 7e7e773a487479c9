/** The built module on a clock, a flash and timers that the test controls. */
import type { Bounds } from "../../../../firmware/core/api.js";
import type { Order, Stamp, SubscribeOptions } from "../../../../firmware/core/order-api.js";
import { matches } from "../../../../firmware/client/topics.js";
import { loadModule } from "../../../../toolchain/install/espruino-modules.js";

const load = new Function(
  "exports",
  "require",
  "setTimeout",
  "console",
  loadModule("driftlock-order"),
);

export const NOON_MS = Date.UTC(2030, 0, 1, 12);
export const DAY_MS = 86_400_000;
export const POWER_CUT = "power cut";

export interface Message {
  topic: string;
  text: string;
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
  private nowMs = 0;
  private timers: { atMs: number; fn: () => void }[] = [];
  private subscriptions: [string, (text: string, topic: string) => void][] = [];

  constructor(readonly id: string) {
    this.boot();
  }

  get timerCount() {
    return this.timers.length;
  }

  boot() {
    this.timers = [];
    this.subscriptions = [];
    const exports = {} as { attach(clock: unknown): Order };
    load(
      exports,
      () => ({ read: (name: string) => this.files.get(name), write: this.write }),
      (fn: () => void, delayMs: number) => this.timers.push({ atMs: this.nowMs + delayMs, fn }),
      { log: (text: string) => this.warnings.push(text) },
    );
    this.order = exports.attach({
      id: this.id,
      prefix: "site",
      bounds: () => this.bounds,
      publish: (topic: string, text: string) =>
        this.isOnline && this.sent.push({ topic, text }) > 0,
      subscribe: (filter: string, fn: () => void) => this.subscriptions.push([filter, fn]),
    });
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
    for (const { topic, text } of messages) {
      for (const [filter, fn] of this.subscriptions) {
        if (matches(filter, topic)) this.guard(() => fn(text, topic));
      }
      this.wait(0);
    }
  }

  /** The stamp of the last event that was reported, such as a receipt. */
  lastReported(): Stamp {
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
