/** What happened to a board, as far as its requests show it. */
import { STEP_THRESHOLD_MS } from "../../../firmware/core/limits.js";
import type { Condition } from "./node-row.js";
import type { Exchange } from "../time-service.js";

/** The gateway was not there to see, or could not keep what it saw. */
export const NOT_RECORDED = "not recorded";
export type PastCondition = Condition | typeof NOT_RECORDED;

export type TimelineEvent = { atMs: number } & (
  | /** It lasts until the next one: outages, sleeps and faults are all conditions. */
  { kind: "condition"; condition: PastCondition }
  /** A `wake` is a boot that follows a goodbye with a time of return. */
  | { kind: "wake" }
  /** `isUnasked` if it replaced a running boot, with no goodbye and no notice of a restart. */
  | { kind: "boot"; isUnasked?: true }
  /** `byMs` is good to half a round trip. */
  | { kind: "step"; byMs: number }
  | { kind: "wrong-bound" }
  /** The gateway started, or its clock was set. Every board's timeline has these. */
  | { kind: "era"; era: number }
);

/**
 * A board reports its `now()` from just before it used a reply, and steps if that reply put the
 * time over a second away. A board in fault has no bounds and reports nothing, so its step is missed.
 */
export function findStep({ request }: Exchange, previous?: Exchange): TimelineEvent | undefined {
  const { atReceipt, answeredSequence, roundTripUs, status } = request;
  if (previous?.request.sequence !== answeredSequence) return undefined;
  if (atReceipt === undefined || status === "fault") return undefined;
  const byMs = (previous.sentUs + roundTripUs / 2 - atReceipt.nowUs) / 1000;
  if (Math.abs(byMs) <= STEP_THRESHOLD_MS + roundTripUs / 2000) return undefined;
  return { atMs: previous.received.timeMs, kind: "step", byMs };
}
