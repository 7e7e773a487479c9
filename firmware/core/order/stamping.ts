/** Lamport's rules IR1 and IR2, and their vector and hybrid forms. */
import type { ClockLink } from "../clock.js";
import { STEP_THRESHOLD_MS } from "../limits.js";
import type { Hybrid, Order, Stamp, Vector } from "../order-api.js";
import { EVENT_TOPIC, WIRE_FORMAT } from "../wire.js";
import { mergeCounts } from "./counts.js";
import { type LamportClock, raiseLamport } from "./lamport.js";
import { compareLists } from "./lists.js";
import { type EventLink, HYBRID_COUNTER, HYBRID_ERA, HYBRID_TIME_MS } from "./wire.js";

/** A real new era reaches every connected board within this long. */
const ERA_WAIT_MS = 60_000;

/** What was heard with no bounds counts as heard long ago. */
const HEARD_UNSYNCED_MS = 0;

export interface Stamper extends LamportClock {
  clock: Pick<ClockLink, "id" | "prefix" | "bounds" | "publish" | "subscribe">;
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
    bounds &&
    hybrid[HYBRID_ERA] === bounds.era &&
    hybrid[HYBRID_TIME_MS] > bounds.latest + STEP_THRESHOLD_MS;
  const stamp = {
    node: state.clock.id,
    lamport: raiseLamport(state, state.lamportTime + 1),
  } as Stamp;
  mergeCounts(state.known, sent && sent.vector);
  state.known[stamp.node]++;
  stamp.vector = mergeCounts({}, state.known);
  const heard = sent && sent.hybrid;
  if (heard && compareLists(heard, state.highest) > 0 && !isAhead(heard)) {
    state.highest = heard;
    state.heardMs = bounds ? bounds.latest : HEARD_UNSYNCED_MS;
  }
  if (bounds) {
    stamp.earliest = bounds.earliest;
    stamp.latest = bounds.latest;
    stamp.era = bounds.era;
    const physical: Hybrid = [bounds.era, Math.floor(bounds.earliest), 0];
    const highest = state.highest;
    const hasProvedFalse =
      highest[HYBRID_ERA] > bounds.era
        ? physical[HYBRID_TIME_MS] > state.heardMs + ERA_WAIT_MS
        : isAhead(highest);
    state.highest =
      hasProvedFalse || compareLists(physical, highest) > 0
        ? physical
        : [highest[HYBRID_ERA], highest[HYBRID_TIME_MS], highest[HYBRID_COUNTER] + 1];
    // An era that this clock cannot vouch for yet is not passed on.
    if (state.highest[HYBRID_ERA] === bounds.era) stamp.hybrid = state.highest;
  }
  return stamp;
}

/** Tells the gateway of an event, if the connection has room. */
export function reportEvent(
  state: Stamper,
  stamp: Stamp,
  label: string | undefined,
  link: EventLink,
): Stamp {
  if (!state.api.quiet) {
    state.clock.publish(
      state.clock.prefix + EVENT_TOPIC + stamp.node,
      state.port.toJson([WIRE_FORMAT, stamp, label, link]),
    );
  }
  return stamp;
}
