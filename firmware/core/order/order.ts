/** Puts the parts together as the app's `order`. */
import type { Published } from "../api.js";
import type { Order, Stamp, StampOptions, StampedPublishOptions } from "../order-api.js";
import { NO_ERA } from "../wire.js";
import { compare, compareTime, compareTotal } from "./compare.js";
import { type Counts, keepLatest } from "./counts.js";
import { subscribeStamped } from "./delivery.js";
import { BLOCK_MIN, NO_STAMP, raiseLamport, resumeLamport } from "./lamport.js";
import type { OrderPort } from "./port.js";
import { accepts, type Receiver, receive } from "./receiving.js";
import { reportEvent, stampEvent } from "./stamping.js";
import { CAUSES_BYTES_MAX } from "./vectors.js";
import { LOCAL_EVENT, SEND_EVENT } from "./wire.js";

export interface OrderState extends Receiver {
  api: OrderLink;
}

/**
 * What the modules built on `order` use beyond its API.
 * @noSelf
 */
export interface OrderLink extends Order {
  linkedClock: OrderState["clock"];
  /** Raises the Lamport clock to at least `time`, and returns it. */
  raise(time: number): number;
}

/** An order with no clock yet. Set its `api` from `orderMethods`, and its `clock`. Then call `startOrder`. */
export function createOrder(port: OrderPort): OrderState {
  const state = {
    port,
    mark: NO_STAMP,
    block: BLOCK_MIN,
    slot: 0,
    causesJson: "{}",
    previousRawMs: 0,
    highest: [NO_ERA, 0, 0],
    reported: "",
  } as OrderState;
  return state;
}

export function startOrder(state: OrderState): void {
  state.api.linkedClock = state.clock;
  resumeLamport(state);
  // A node's own entry never passes its Lamport time, so the one mark covers both.
  state.bootCount = state.mark;
  const vector: Counts = {};
  vector[state.clock.id] = state.mark;
  state.vectorJson = state.port.toJson(vector);
  state.lives = ` ${state.clock.id}:${state.life},`;
}

export function orderMethods(state: OrderState): OrderLink {
  return {
    event: (label, options) => {
      if (options) state.port.checkOptions(state.clock, options, " at,");
      return reportEvent(state, stampEvent(state, options), label, LOCAL_EVENT, true);
    },
    publish: (
      topic: string,
      data: unknown,
      options?: StampedPublishOptions | Published,
      fn?: Published,
    ) => {
      const sending = options && state.port.checkOptions(state.clock, options, " at, qos, retain,");
      // A callback in place of the options comes back as it is.
      const stamp = stampEvent(state, sending === options ? undefined : (options as StampOptions));
      stamp.causes = state.port.fromJson(state.causesJson) as Counts;
      const text = state.port.toJson({ data, stamp });
      // The packet and the socket each take a copy of the text, and need the room.
      stamp.causes = undefined;
      if (!state.clock.publish(topic, text, sending, fn)) return false;
      const causes = state.port.fromJson(state.causesJson) as Counts;
      causes[`${stamp.node}/${topic}`] = stamp.lamport;
      state.causesJson = keepLatest(state.port, causes, CAUSES_BYTES_MAX);
      return reportEvent(state, stamp, topic, SEND_EVENT, (sending ?? fn) as never);
    },
    subscribe: (topic, fn, options) => subscribeStamped(state, topic, fn, options),
    observe: (stamp) => accepts(state, stamp as Stamp) && receive(state, stamp as Stamp),
    compare,
    compareTotal,
    compareTime,
    refused: 0,
    raise: (time) => raiseLamport(state, time),
  } as OrderLink;
}
