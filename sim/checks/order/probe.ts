/** The host's end of on-board.js and on-board.lua. */
import type { Stamp } from "../../../firmware/core/order-api.js";
import type { Probe, RunningProbe } from "../../boards/probe.js";
import type { Comparisons } from "./causality.js";

export type OrderEvent =
  | { kind: "attached"; id: string }
  /** The module has just read its clock. The last reading before a stamp is the stamp's. */
  | { kind: "clockRead" }
  /** The app's message, which the module is about to publish. */
  | { kind: "payload"; text: string }
  | { kind: "local"; stamp: Stamp; label?: unknown; at?: number }
  | { kind: "sent"; stamp: Stamp; topic: string; at?: number }
  | { kind: "observed"; sent: Stamp; stamp: Stamp }
  | { kind: "received"; sent: Stamp; topic: string; stamp?: Stamp };

export const ORDER_PROBE: Probe<OrderEvent> = {
  path: "sim/checks/order/on-board",
  modules: ["driftlock-order"],
  hasLuaTwin: true,
};

export function comparisonsOf({ ask }: RunningProbe): Comparisons {
  return {
    compare: (a, b) => ask("compare", "compare", a, b) as never,
    compareTotal: (a, b) => ask("compare", "compareTotal", a, b) as never,
    compareTime: (a, b) => ask("compare", "compareTime", a, b) as never,
  };
}

export function nowOf({ ask }: RunningProbe): number | undefined {
  return (ask("now") ?? undefined) as number | undefined;
}

/** The app may change its own. */
export function copyOf(own: Stamp): Stamp {
  const { node, lamport, vector, life, lives, hybrid, earliest, latest, era } = own;
  const stamp = { node, lamport, vector: { ...vector }, life, lives };
  if (era === undefined) return stamp;
  return { ...stamp, earliest, latest, era, hybrid: hybrid && [hybrid[0], hybrid[1], hybrid[2]] };
}
