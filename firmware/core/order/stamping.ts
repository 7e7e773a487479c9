/** Lamport's rules IR1 and IR2, and their vector and hybrid forms. */
import type { Clock } from "../api.js";
import { STEP_THRESHOLD_MS } from "../limits.js";
import type { Hybrid, Order, Stamp, Vector } from "../order-api.js";
import { EVENT_TOPIC, WIRE_FORMAT } from "../wire.js";
import { mergeCounts } from "./counts.js";
import { type LamportClock, raiseLamport } from "./lamport.js";
import { compareLists } from "./lists.js";

/** A real new era reaches every connected board within this long. */
const ERA_WAIT_MS = 60_000;

export interface Stamper extends LamportClock {
  clock: Pick<Clock, "id" | "prefix" | "bounds" | "publish" | "subscribe">;
  known: Vector;
  /** The highest hybrid stamp made or heard, and this clock's time when it was heard. */
  highest: Hybrid;
  heardMs: number;
  api: Order;
}

/** The next stamp. For a receipt, `sent` has been checked, and the Lamport clock raised to it. */
export function stampEvent(state: Stamper, sent?: Stamp): Stamp {
  const bounds = state.clock.bounds();
  // Hybrid time is made of `earliest`, so a sound one is never ahead of anyone's `latest`.
  const isAhead = (hybrid: Hybrid): boolean | undefined =>
    bounds && hybrid[0] === bounds.era && hybrid[1] > bounds.latest + STEP_THRESHOLD_MS;
  const stamp = {
    node: state.clock.id,
    lamport: raiseLamport(state, state.lamportTime + 1),
  } as Stamp;
  mergeCounts(state.known, sent && sent.vector)[stamp.node]++;
  stamp.vector = mergeCounts({}, state.known);
  const heard = sent && sent.hybrid;
  if (heard && compareLists(heard, state.highest) > 0 && !isAhead(heard)) {
    state.highest = heard;
    state.heardMs = bounds ? bounds.latest : 0;
  }
  if (bounds) {
    mergeCounts(stamp as never, bounds as never);
    const physical: Hybrid = [bounds.era, Math.floor(bounds.earliest), 0];
    // Start afresh if the highest has proved false, or has been passed.
    state.highest =
      (state.highest[0] > bounds.era
        ? physical[1] > state.heardMs + ERA_WAIT_MS
        : isAhead(state.highest)) || compareLists(physical, state.highest) > 0
        ? physical
        : [state.highest[0], state.highest[1], state.highest[2] + 1];
    // An era that this clock cannot vouch for yet is not passed on.
    if (state.highest[0] === bounds.era) stamp.hybrid = state.highest;
  }
  return stamp;
}

/**
 * Tells the gateway of an event, if the connection has room. `link` is 0 for a local event, 1 for
 * a send, and the send's node and Lamport time for a receipt.
 */
export function reportEvent(
  state: Stamper,
  stamp: Stamp,
  label: string | undefined,
  link: 0 | 1 | [string, number],
): Stamp {
  if (!state.api.quiet) {
    state.clock.publish(
      state.clock.prefix + EVENT_TOPIC + stamp.node,
      state.port.toJson([WIRE_FORMAT, stamp, label, link]),
    );
  }
  return stamp;
}
