/** `driftlock-order` for Node and browsers. */
import type { Clock } from "../core/api.js";
import { compareTotal } from "../core/order/compare.js";
import { followEras } from "../core/order/eras.js";
import { compareLists } from "../core/order/lists.js";
import { createOrder, type OrderLink, orderMethods, startOrder } from "../core/order/order.js";
import type { OrderPort } from "../core/order/port.js";
import type { Order, Stamp } from "../core/order-api.js";
import { portOf } from "./clock.js";
import { matches } from "./topics.js";
import { warn } from "./warn.js";

/** The part of the order's port that is the same for every clock. */
export const ORDER_TOOLS: Omit<OrderPort, "load" | "save" | "later" | "warn"> = {
  toJson: (value) => JSON.stringify(value),
  fromJson: (text) => {
    try {
      return /^[{[]/.test(text) ? JSON.parse(text) : text;
    } catch {
      return text;
    }
  },
  remove: (record, key) => delete record[key],
  sort: (list, compare) => list.sort(compare),
  filter: (list, keeps) => list.filter(keeps),
  keysOf: Object.keys,
  matches,
};

const orders = new WeakMap<Clock, OrderLink>();
const clocks = new WeakMap<Order, Clock>();

/** The clock's one `order`. */
export function attach(clock: Clock): Order {
  const port = portOf(clock);
  const attached = orders.get(clock);
  if (attached) return attached;
  const state = createOrder({
    ...ORDER_TOOLS,
    load: (name) => port.load(name),
    save: (name, text) => port.save(name, text),
    later: (fn, delayMs) => port.setTimer({}, fn, delayMs),
    warn: (text) => warn(clock.id, text),
  });
  state.api = orderMethods(state);
  // Every stamp begins by reading the bounds, so this stops one that another node may also make.
  const bounds: Clock["bounds"] = () => {
    port.assertOwner();
    return clock.bounds();
  };
  state.clock = { ...clock, bounds };
  startOrder(state);
  state.api.compareTime = followEras(clock, ORDER_TOOLS.fromJson);
  orders.set(clock, state.api);
  clocks.set(state.api, clock);
  return state.api;
}

/** For the modules that are built on an order. */
export function clockOf(order: Order): Clock {
  const clock = clocks.get(order);
  if (!clock) throw new TypeError("driftlock: pass the order that attach() returned");
  return clock;
}

/** A total order that follows hybrid time, for `sort`. Stamps with none come first. */
export function compareHybrid(a: Stamp, b: Stamp): -1 | 0 | 1 {
  return compareLists(a.hybrid ?? [0, 0, 0], b.hybrid ?? [0, 0, 0]) || compareTotal(a, b);
}
