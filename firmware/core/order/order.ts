/** Puts the parts together as the app's `order`. */
import type { Order, Stamp } from "../order-api.js";
import { NO_ERA } from "../wire.js";
import { compare, compareTime, compareTotal } from "./compare.js";
import { subscribeStamped } from "./delivery.js";
import { BLOCK_MIN, NO_STAMP, raiseLamport, resumeLamport } from "./lamport.js";
import type { OrderPort } from "./port.js";
import { accepts, noteMessage, type Receiver, receive } from "./receiving.js";
import { reportEvent, stampEvent } from "./stamping.js";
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
    known: {},
    highest: [NO_ERA, 0, 0],
    lastSent: {},
    reported: {},
  } as OrderState;
  return state;
}

export function startOrder(state: OrderState): void {
  state.api.linkedClock = state.clock;
  resumeLamport(state);
  // A node's own entry never passes its Lamport time, so the one mark covers both.
  state.known[state.clock.id] = state.lamportTime;
}

export function orderMethods(state: OrderState): OrderLink {
  return {
    event: (label) => reportEvent(state, stampEvent(state), label, LOCAL_EVENT),
    publish: (topic, data) => {
      const stamp = stampEvent(state);
      stamp.causes = state.lastSent;
      if (state.clock.publish(topic, state.port.toJson({ data, stamp }))) {
        stamp.causes = undefined;
        noteMessage(state, stamp, topic);
        return reportEvent(state, stamp, topic, SEND_EVENT);
      }
      return false;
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
