/** Lamport's rules IR1 and IR2, and their vector and hybrid forms. */
import type { ClockLink } from "../clock.js";
import { STEP_THRESHOLD_MS } from "../limits.js";
import type { Hybrid, Order, Stamp, StampOptions, Vector } from "../order-api.js";
import { EVENT_TOPIC, WIRE_FORMAT } from "../wire.js";
import { type LamportClock, raiseLamport } from "./lamport.js";
import { compareLists } from "./lists.js";
import { type EventLink, HYBRID_COUNTER, HYBRID_ERA, HYBRID_TIME_MS } from "./wire.js";

/** A real new era reaches every connected board within this long. */
const ERA_WAIT_MS = 60_000;

/** What was heard with no bounds counts as heard long ago. */
const HEARD_UNSYNCED_MS = 0;

/** Among more peers than this has room for, a message leaves a small board no memory for its report. */
const LIVES_LENGTH_AT_ONCE_MAX = 60;

export interface Stamper extends LamportClock {
  clock: Pick<ClockLink, "id" | "prefix" | "bounds" | "readRawMs" | "publish" | "subscribe" | "on">;
  /** These two are kept as text, which is smaller, and parsing is the quickest way to copy. */
  vectorJson: string;
  /** The last message on each `node/topic` in this node's past. */
  causesJson: string;
  lives: string;
  /** This node's own count when the boot began. */
  bootCount: number;
  /** Of the previous stamp: when it was made, and its bounds if it had any. */
  previousRawMs: number;
  previousLatest: number;
  previousEra?: number;
  /** The highest hybrid stamp made or heard, and this clock's time when it was heard. */
  highest: Hybrid;
  heardMs: number;
  api: Order;
}

/**
 * The next stamp, which counts once it is reported. For a receipt, `heard` is the sender's hybrid time.
 *
 * In a watch's handler the bounds run from the edge to the present. With `at` they end at the edge,
 * but no sooner than the previous stamp's, so they reach past every cause and time never contradicts
 * the vectors. Bounds of another era cannot be compared. Then the raw clock tells whether the previous
 * stamp was made after the edge, and if it was, the present stands in for it.
 */
export function stampEvent(state: Stamper, options?: StampOptions, heard?: Hybrid): Stamp {
  const at = options ? options.at : undefined;
  const edgeStamp = at ?? state.port.edgeStamp();
  const dated = state.clock.bounds(edgeStamp);
  const bounds = edgeStamp === undefined ? dated : state.clock.bounds();
  // Hybrid time is made of `earliest`, so a sound one is never ahead of anyone's `latest`.
  const isAhead = (hybrid: Hybrid): boolean | undefined =>
    bounds &&
    hybrid[HYBRID_ERA] === bounds.era &&
    hybrid[HYBRID_TIME_MS] > bounds.latest + STEP_THRESHOLD_MS;
  const stamp = {
    node: state.clock.id,
    lamport: raiseLamport(state, state.lamportTime + 1),
    vector: state.port.fromJson(state.vectorJson) as Vector,
    life: state.life,
    lives: state.lives,
  } as Stamp;
  stamp.vector[stamp.node]++;
  if (heard && compareLists(heard, state.highest) > 0 && !isAhead(heard)) {
    state.highest = heard;
    state.heardMs = bounds ? bounds.latest : HEARD_UNSYNCED_MS;
  }
  if (bounds && dated) {
    stamp.earliest = dated.earliest;
    stamp.latest = bounds.latest;
    if (at !== undefined) {
      if (state.previousEra === bounds.era)
        stamp.latest = Math.max(dated.latest, state.previousLatest);
      else if (state.clock.readRawMs(at) > state.previousRawMs) stamp.latest = dated.latest;
    }
    stamp.era = bounds.era;
    const physical: Hybrid = [bounds.era, Math.floor(dated.earliest), 0];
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

/** Counts the event, and tells the gateway: if `isKept` sooner or later, and else if there is room. */
export function reportEvent(
  state: Stamper,
  stamp: Stamp,
  label: string | number | undefined,
  link: EventLink,
  isKept: boolean | undefined,
): Stamp {
  state.vectorJson = state.port.toJson(stamp.vector);
  state.previousRawMs = state.clock.readRawMs();
  state.previousLatest = stamp.latest as number;
  state.previousEra = stamp.era;
  const send = (): void => {
    const topic = state.clock.prefix + EVENT_TOPIC + stamp.node;
    const text = state.port.toJson([WIRE_FORMAT, stamp, label, link, state.bootCount]);
    if (isKept) state.port.keepReport(state.clock, topic, text);
    else state.clock.publish(topic, text);
  };
  if (!state.api.quiet) {
    if (state.lives.length > LIVES_LENGTH_AT_ONCE_MAX) state.port.whenRoomy(send);
    else send();
  }
  return stamp;
}
