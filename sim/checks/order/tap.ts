/** Listens to one boot's `driftlock-order`, at its API, and changes nothing that it does. */
import type { Clock } from "../../../firmware/core/api.js";
import type { Order, Stamp } from "../../../firmware/core/order-api.js";
import { EVENT_TOPIC } from "../../../firmware/core/wire.js";
import type { Exports } from "../../boards/espruino/program.js";
import type { Comparisons } from "./causality.js";

export interface OrderListener {
  /** The module has just read its clock. The last reading before a stamp is the stamp's. */
  clockRead(): void;
  local(stamp: Stamp, label: unknown): void;
  sent(stamp: Stamp, topic: string, payload: string): void;
  /** A quiet board shows no one the `stamp` of a message's receipt. `observe` has no topic. */
  received(sent: Stamp, stamp: Stamp | undefined, topic?: string): void;
}

type Listen = (clock: Clock, comparisons: Comparisons) => OrderListener;

export function tapOrder(exports: Exports, listen: Listen): void {
  const attach = exports.attach as (clock: Clock) => Order;
  let order: Order | undefined;
  exports.attach = (clock: Clock): Order => (order ??= attachTapped(attach, clock, listen));
}

function attachTapped(attach: (clock: Clock) => Order, clock: Clock, listen: Listen): Order {
  const reportTopic = clock.prefix + EVENT_TOPIC + clock.id;
  let report: string | undefined;
  let payload = "";
  const tapped: Clock = Object.create(clock);
  const order = attach(tapped);
  const { event, publish, subscribe, observe, compare, compareTotal, compareTime } = order;
  const listener = listen(clock, { compare, compareTotal, compareTime });

  tapped.bounds = (...values) => {
    const bounds = clock.bounds(...values);
    listener.clockRead();
    return bounds;
  };
  tapped.publish = (topic, text, ...rest) => {
    if (topic === reportTopic) report = text;
    else payload = text;
    return clock.publish(topic, text, ...rest);
  };
  order.event = (label) => {
    const stamp = event(label);
    listener.local(copyOf(stamp), label);
    return stamp;
  };
  order.publish = (topic, data) => {
    const stamp = publish(topic, data);
    if (stamp) listener.sent(copyOf(stamp), topic, payload);
    return stamp;
  };
  order.observe = (sent) => {
    const stamp = observe(sent);
    if (stamp) listener.received(copyOf(sent as Stamp), copyOf(stamp));
    return stamp;
  };
  order.subscribe = (filter, fn, options) =>
    subscribe(
      filter,
      (data, sent, topic, ...rest) => {
        // The module reports a receipt just before it calls the handler.
        const stamp = sent && report && !order.quiet ? JSON.parse(report)[1] : undefined;
        if (sent) listener.received(copyOf(sent), stamp, topic);
        fn(data, sent, topic, ...rest);
      },
      options,
    );
  return order;
}

/** The app may change its own. */
function copyOf({ node, lamport, vector, hybrid, earliest, latest, era }: Stamp): Stamp {
  const stamp = { node, lamport, vector: { ...vector } };
  if (era === undefined) return stamp;
  return { ...stamp, earliest, latest, era, hybrid: hybrid && [hybrid[0], hybrid[1], hybrid[2]] };
}
