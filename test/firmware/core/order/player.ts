/** Plays steps through one node, in the Lua subset, so that every runtime can run it. */
import type { Bounds } from "../../../../firmware/core/api.js";
import {
  createOrder,
  type OrderState,
  orderMethods,
  startOrder,
} from "../../../../firmware/core/order/order.js";
import type { OrderPort } from "../../../../firmware/core/order/port.js";
import type { Order, Stamp } from "../../../../firmware/core/order-api.js";

type Handler = (this: void, text: string, topic: string) => void;
type TestClock = OrderState["clock"];

/** The kind comes first. Values are JSON text, so that each runtime reads them itself. */
export type Step = [kind: string, first?: string, second?: string];

/** @noSelf */
export interface Runtime extends Omit<OrderPort, "load" | "save" | "later" | "warn"> {
  print(line: string): void;
  attach(port: OrderPort, clock: TestClock): Order;
}

export function attachSource(port: OrderPort, clock: TestClock): Order {
  const made = createOrder(port);
  made.api = orderMethods(made);
  made.clock = clock;
  startOrder(made);
  return made.api;
}

export function play(runtime: Runtime, steps: Step[]): void {
  const files: Record<string, string> = {};
  let timers: { atMs: number; fn: (this: void) => void }[] = [];
  let subscriptions: { filter: string; fn: Handler }[] = [];
  let nowMs = 0;
  let isFull = false;
  let bounds: Bounds | undefined;
  let order: Order;
  let last: Stamp;
  const show = (record: object): void => runtime.print(runtime.toJson(record));
  const port = runtime as Runtime & OrderPort;
  port.load = (name) => files[name];
  port.save = (name, text) => {
    if (isFull) throw "full";
    files[name] = text;
    show({ saved: runtime.fromJson(text), name });
  };
  port.later = (fn, delayMs) => {
    timers.push({ atMs: nowMs + delayMs, fn });
  };
  port.warn = (warning) => show({ warning });
  const clock: TestClock = {
    id: "me",
    prefix: "site",
    bounds: () => bounds,
    publish: (topic, text) => {
      show({ published: runtime.fromJson(text), topic });
      return true;
    },
    subscribe: (filter, fn) => {
      subscriptions.push({ filter, fn });
    },
  };

  const take = (kind: string, first: string, second: string): void => {
    if (kind === "boot") {
      timers = [];
      subscriptions = [];
      order = runtime.attach(port, clock);
    }
    if (kind === "full") isFull = first === "yes";
    if (kind === "bounds") bounds = first === "" ? undefined : (runtime.fromJson(first) as Bounds);
    if (kind === "wait") nowMs += 1000;
    if (kind === "event") last = order.event(first);
    if (kind === "publish") show({ sent: order.publish(first, second) });
    if (kind === "subscribe") {
      order.subscribe(
        first,
        (data, stamp, topic, missed) => show({ data, from: stamp && stamp.node, topic, missed }),
        { causal: second === "causal" },
      );
    }
    if (kind === "message") {
      for (const each of subscriptions) {
        if (runtime.matches(each.filter, first)) each.fn(second, first);
      }
    }
    if (kind === "observe") {
      const stamp = runtime.fromJson(first) as Stamp;
      show({ observed: order.observe(stamp), refused: order.refused });
    }
    if (kind === "compare") {
      const stamp = runtime.fromJson(first) as Stamp;
      const [byVector, byTime] = [order.compare(stamp, last), order.compareTime(stamp, last)];
      show({ byVector, byTime, total: order.compareTotal(stamp, last) });
    }
  };

  for (const step of steps) {
    try {
      take(step[0], step[1] as string, step[2] as string);
      // Twice, since a timer that gives up on a cause sets another to deliver.
      for (let pass = 0; pass < 2; pass++) {
        const due = runtime.filter(timers, (timer) => timer.atMs <= nowMs);
        timers = runtime.filter(timers, (timer) => timer.atMs > nowMs);
        for (const timer of due) timer.fn();
      }
    } catch {
      show({ threw: step[0] });
    }
  }
}
