import { pinName } from "../../../toolchain/boards/chips.js";
import { eventOf } from "../../boards/probe.js";
import type { WireEdge } from "../../engine/observer.js";
import type { Check } from "../common/check.js";
import { type OrderOptions, OrderRun, type OrderTrial } from "./order-run.js";
import { OrderWatch } from "./order-watch.js";
import { ORDER_PROBE } from "./probe.js";
import type { Influence } from "./wire-ends.js";

/** The causality promise, and the anomalies that wires cause. */
export function checkOrder(trial: OrderTrial, options: OrderOptions): Check {
  /** By the node's place, from a boot's `attach()` until the power goes. */
  const watches: (OrderWatch | undefined)[] = [];
  const influences = new WeakMap<WireEdge, Influence | undefined>();
  let run: OrderRun | undefined;
  return {
    probes: [ORDER_PROBE],
    told(node, told, from) {
      const event = eventOf(ORDER_PROBE, told, from);
      if (event?.kind === "attached") {
        run ??= new OrderRun(trial, options);
        watches[node.index] = new OrderWatch(run, node, event.id, from);
      } else if (event) watches[node.index]?.hear(event);
    },
    stopping: (node) => void (watches[node.index] = undefined),
    sent: (node, { origin }) => watches[node.index]?.departing(origin),
    delivered: (node, message) => watches[node.index]?.delivered(message),
    pinNoticed: (node, pin) => watches[node.index]?.wires?.notice(pin),
    watchStarting: (node, stamp, edgeMs) => watches[node.index]?.watchStarting(stamp, edgeMs),
    handlerEnded: (node) => watches[node.index]?.handlerEnded(),
    edgeSent(from, edge) {
      if (edge.byScript) influences.set(edge, watches[from.index]?.wires?.send(edge.wire));
    },
    edgeArriving(to, edge) {
      const influence = influences.get(edge);
      const pin = pinName(to.spec.profile, edge.wire.to.pin);
      if (influence) watches[to.index]?.wires?.arrive(pin, influence);
    },
    findings: () =>
      run && trial.world.scenario.wires.length > 0 ? { anomalies: run.anomalies } : undefined,
  };
}
