/** What an app sees of `driftlock-order`. */
import type { Cancel, Published, PublishOptions } from "./api.js";

/** What `order.publish` sends. */
export interface Envelope {
  data: unknown;
  stamp?: Stamp;
}

/** The number of events at each node that an event has heard of. */
export type Vector = Record<string, number>;

/** An era, a whole millisecond that had certainly come in it, and a count to break ties. */
export type Hybrid = [era: number, timeMs: number, counter: number];

/** Plain JSON. `hybrid`, `earliest`, `latest` and `era` are there whenever the clock had bounds. */
export interface Stamp {
  node: string;
  lamport: number;
  vector: Vector;
  /** Tells the node from any other that has had its id. A node with blank Storage draws a new one. */
  life?: string;
  /** The life of each id in the vector, each as ` id:life,`. */
  lives?: string;
  hybrid?: Hybrid;
  earliest?: number;
  latest?: number;
  era?: number;
  /** On a published stamp: the Lamport time of the last earlier message on each `node/topic`. */
  causes?: Record<string, number>;
}

export interface StampOptions {
  /** When the event happened, as `clock.bounds` takes it: a watch's `e.time`, for one. */
  at?: number;
}

export type StampedPublishOptions = StampOptions & PublishOptions;

export interface SubscribeOptions {
  /** Holds a message back until the earlier ones that match the same filter have been delivered. */
  causal?: boolean;
}

/** `stamp` is the sender's, unless it had none or it was refused. `receipt` is this node's own. */
export type StampedHandler = (
  this: void,
  data: unknown,
  stamp: Stamp | undefined,
  topic: string,
  missedCause?: boolean,
  isRetained?: boolean,
  receipt?: Stamp,
) => void;

/** @noSelf */
export interface Order {
  /** Stamps a local event. */
  event(label?: string | number, options?: StampOptions): Stamp;
  /** Sends JSON `{ data, stamp }`. Returns the stamp, or false when the message is not taken. */
  publish(
    topic: string,
    data: unknown,
    options?: StampedPublishOptions,
    fn?: Published,
  ): Stamp | false;
  publish(topic: string, data: unknown, fn: Published): Stamp | false;
  /** The same filter and function twice count once. */
  subscribe(filter: string, fn: StampedHandler, options?: SubscribeOptions): Cancel;
  /** Takes in a stamp that came by another route. Returns the receipt's, or false on refusal. */
  observe(stamp: unknown): Stamp | false;
  /** Whether one event could have caused the other. */
  compare(a: Stamp, b: Stamp): "before" | "after" | "concurrent" | "equal";
  /** Lamport's total order. */
  compareTotal(a: Stamp, b: Stamp): -1 | 0 | 1;
  /** Which came first in real time, if the bounds and the gateway's recent eras prove it. */
  compareTime(a: Stamp, b: Stamp): "before" | "after" | "unknown";
  /** How many stamps were refused in this boot. */
  refused: number;
  /** Set it to keep this node's events off the gateway's diagram, which halves its messages. */
  quiet?: boolean;
}
