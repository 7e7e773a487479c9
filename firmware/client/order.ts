/** `driftlock-order` for Node and browsers. */
import type { Clock } from "../core/api.js";
import type { ClockLink } from "../core/clock.js";
import { createHolder, holdBack } from "../core/order/causal.js";
import { compareTotal } from "../core/order/compare.js";
import { followEras } from "../core/order/eras.js";
import { evict } from "../core/order/eviction.js";
import { compareLists } from "../core/order/lists.js";
import { checkOptions } from "../core/order/options.js";
import { createOrder, type OrderLink, orderMethods, startOrder } from "../core/order/order.js";
import type { CausalPort, EvictionPort, OrderPort } from "../core/order/port.js";
import { keepReports } from "../core/order/reports.js";
import { LIFE_LENGTH_MAX } from "../core/order/wire.js";
import type { Order, Stamp } from "../core/order-api.js";
import { EVENT_TOPIC } from "../core/wire.js";
import { portOf } from "./clock.js";
import { withErrors } from "./errors.js";
import { drawNonce } from "./port.js";
import { matches } from "./topics.js";
import { warn } from "./warn.js";

/** What waits of the reports that must outlast an outage. */
const REPORTS_BYTES_MAX = 1 << 20;
const LIFE_RADIX = 36;

/** Boards of the first release escape each byte of UTF-8 on its own, with capitals. */
const ESCAPED_BYTES = /\\\\|\\u00[C-F][\dA-F](?:\\u00[89AB][\dA-F])+/g;

/** The part of the order's ports that is the same for every clock. */
export const ORDER_TOOLS: Omit<
  OrderPort & CausalPort & EvictionPort,
  "load" | "save" | "later" | "warn" | "holdBack" | "keepReport"
> = {
  toJson: (value) => JSON.stringify(value),
  fromJson: (text) => {
    try {
      return /^[{[]/.test(text) ? JSON.parse(text.replace(ESCAPED_BYTES, decodeBytes)) : text;
    } catch {
      return text;
    }
  },
  remove: (record, key) => delete record[key],
  lifeOf: (lives, name) =>
    lives
      .split(` ${name.split("/")[0]}:`, 2)[1]
      ?.slice(0, LIFE_LENGTH_MAX)
      .split(/\W/)[0] ?? "",
  firstIdOf: (lives) => lives.slice(1, lives.indexOf(":")),
  replace: (text, part, replacement) => text.replace(part, replacement),
  // No assignment makes a key of `__proto__`.
  isWord: (text) => !/[^\w-]|__proto__/.test(text),
  drawLife: () => drawNonce().toString(LIFE_RADIX),
  edgeStamp: () => undefined,
  evict: (...given) => evict(...given, ORDER_TOOLS),
  checkOptions,
  parseEarly: () => {},
  whenRoomy: (fn) => fn(),
  sort: (list, compare) => list.sort(compare),
  filter: (list, keeps) => list.filter(keeps),
  keysOf: Object.keys,
  matches,
};

function decodeBytes(escapes: string): string {
  try {
    return decodeURIComponent(escapes.replaceAll("\\u00", "%"));
  } catch {
    return escapes;
  }
}

const orders = new WeakMap<Clock, OrderLink>();
const clocks = new WeakMap<Order, Clock>();

/** The clock's one `order`. */
export function attach(clock: Clock): Order {
  const port = portOf(clock);
  const attached = orders.get(clock);
  if (attached) return attached;
  // `close` cancels every timer, and must not cancel a delivery.
  const later: CausalPort["later"] = (fn, delayMs) =>
    delayMs > 0 ? port.setTimer({}, fn, delayMs) : queueMicrotask(() => port.callApp(fn));
  const holder = createHolder(clock);
  const keep = keepReports(clock, clock.prefix + EVENT_TOPIC + clock.id, later, REPORTS_BYTES_MAX);
  const state = createOrder({
    ...ORDER_TOOLS,
    load: (name) => port.load(name),
    save: (name, text) => port.save(name, text),
    holdBack: (_clock, filter) => holdBack(holder, filter, { ...ORDER_TOOLS, later }),
    keepReport: (_clock, _topic, text) => keep(text),
    warn: (text) => warn(clock.id, text),
  });
  const methods = orderMethods(state);
  state.api = {
    ...methods,
    event: (...given) => withErrors(() => methods.event(...given)),
    publish: (...given: unknown[]) =>
      withErrors(() => Reflect.apply(methods.publish, undefined, given)),
    subscribe: (...given) => withErrors(() => methods.subscribe(...given)),
  };
  // Every stamp begins by reading the bounds, so this stops one that another node may also make.
  const bounds: Clock["bounds"] = (stamp) => {
    port.assertOwner();
    return clock.bounds(stamp);
  };
  // No copy, since its count of errors moves on.
  state.clock = Object.assign(Object.create(clock) as ClockLink, { bounds });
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
