/** Plays steps through one node, in the Lua subset, so that every runtime can run it. */
import type { Bounds, MessageHandler } from "../../../../firmware/core/api.js";
import { createHolder, holdBack } from "../../../../firmware/core/order/causal.js";
import {
  createOrder,
  type OrderState,
  orderMethods,
  startOrder,
} from "../../../../firmware/core/order/order.js";
import { evict } from "../../../../firmware/core/order/eviction.js";
import { checkOptions } from "../../../../firmware/core/order/options.js";
import type { CausalPort, EvictionPort, OrderPort } from "../../../../firmware/core/order/port.js";
import { keepReports } from "../../../../firmware/core/order/reports.js";
import type { Order, Stamp } from "../../../../firmware/core/order-api.js";

type TestClock = OrderState["clock"];

/** The kind comes first. Values are JSON text, so that each runtime reads them itself. */
export type Step = [kind: string, first?: string, second?: string];

/** What a runtime brings. The player makes the rest of the port. */
export type Tools = Omit<
  OrderPort & CausalPort & EvictionPort,
  "load" | "save" | "later" | "warn" | "evict" | "checkOptions" | "holdBack" | "keepReport"
>;

/** A board's, which the built module reads from its settings. */
const PACKET_BYTES_MAX = 1536;

/** @noSelf */
export interface Runtime extends Tools {
  print(line: string): void;
  attach(port: OrderPort, clock: TestClock): Order;
}

export function attachSource(port: OrderPort, clock: TestClock): Order {
  const causalPort = port as OrderPort & CausalPort;
  const keep = keepReports(
    clock,
    `${clock.prefix}/event/${clock.id}`,
    causalPort.later,
    PACKET_BYTES_MAX,
  );
  port.drawLife = () => "1";
  port.edgeStamp = () => undefined;
  port.evict = (lives, ownWord, vector, forgotten, ignored) =>
    evict(lives, ownWord, vector, forgotten, ignored, port as OrderPort & EvictionPort);
  // As Espruino does, whose build is played too.
  port.whenRoomy = (fn) => causalPort.later(fn, 0);
  port.checkOptions = checkOptions;
  const holder = createHolder(clock);
  port.holdBack = (_clock, filter) => holdBack(holder, filter, causalPort);
  port.keepReport = (_clock, _topic, text) => keep(text);
  const made = createOrder(port);
  made.api = orderMethods(made);
  made.clock = clock;
  startOrder(made);
  return made.api;
}

export function play(runtime: Runtime, steps: Step[]): void {
  const files: Record<string, string> = {};
  let timers: { atMs: number; fn: (this: void) => void }[] = [];
  let subscriptions: { filter: string; fn: MessageHandler }[] = [];
  let nowMs = 0;
  let isFull = false;
  let bounds: Bounds | undefined;
  let order: Order;
  let last: Stamp;
  const show = (record: object): void => runtime.print(runtime.toJson(record));
  const port = runtime as Runtime & OrderPort & CausalPort;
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
    readRawMs: (stamp) => stamp ?? nowMs,
    on: () => () => {},
    publish: (topic, text, _options, fn) => {
      show({ published: runtime.fromJson(text as string), topic });
      if (fn) port.later(fn, 0);
      return true;
    },
    subscribe: (filter, fn) => {
      subscriptions.push({ filter, fn });
      return () => {};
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
    if (kind === "event")
      last = order.event(
        first,
        second !== undefined ? (runtime.fromJson(second) as object) : undefined,
      );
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
        if (runtime.matches(each.filter, first)) each.fn(second, first, false);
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
