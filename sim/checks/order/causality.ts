/**
 * The `causality` promise, for one new event against one board's line. Along a line, the events in
 * the new one's past come first and the rest follow, so the two at that border speak for them all.
 */
import type { Order, Stamp } from "../../../firmware/core/order-api.js";
import type { Line, Past, Point } from "./graph.js";

/** The board's own, which are what is judged. */
export type Comparisons = Pick<Order, "compare" | "compareTotal" | "compareTime">;

type Breach = string | undefined;

const ANY_ANSWER = ["before", "after", "concurrent", "equal"];
const MIRRORED: Record<string, string> = { before: "after", after: "before" };

/**
 * `past` is that of `point`, which is not on its line yet. With `mayForget`, its board may have lost
 * track of `line`. Returns what is wrong, if anything.
 */
export function checkCausality(
  order: Comparisons,
  point: Point,
  past: Past,
  line: Line,
  mayForget: boolean,
): Breach {
  const { stamp } = point;
  const cause = past.whole.get(line)?.stamp;
  const firstUnheard = cause ? past.whole.get(line)?.nextStamp : line.first;
  const check = (earlier: Stamp | undefined, truth: string, allowed: string[]): Breach => {
    if (!earlier) return undefined;
    const [forward, backward] = [order.compare(earlier, stamp), order.compare(stamp, earlier)];
    if (allowed.includes(forward) && backward === (MIRRORED[forward] ?? forward)) return undefined;
    const said = `compare says "${forward}", and "${backward}" the other way round`;
    return `${nameOf(earlier)} ${truth} ${nameOf(stamp)}, but ${said}`;
  };
  // A stranger's stamp can make either event claim to have heard of the other.
  const isOpen = past.hasStranger || line.past.hasStranger;
  const [before, forgotten, unrelated] = isOpen
    ? [["before", "equal"], ANY_ANSWER, ANY_ANSWER]
    : [["before"], ["before", "concurrent"], ["concurrent"]];
  const last = firstUnheard && line.last?.stamp;
  return (
    (cause && checkLamport(order, cause, stamp)) ??
    checkTimeOfCause(order, past.whole.get(line), point) ??
    check(past.remembered.get(line)?.stamp, "happened before", mayForget ? forgotten : before) ??
    check(cause, "happened before", forgotten) ??
    check(firstUnheard, "is concurrent with", unrelated) ??
    check(last, "is concurrent with", unrelated) ??
    (line.last && checkTime(order, line.last, point))
  );
}

function checkLamport(order: Comparisons, cause: Stamp, effect: Stamp): Breach {
  if (cause.node === effect.node && cause.lamport === effect.lamport)
    return `the stamp ${nameOf(effect)} is used twice`;
  const truth = `${nameOf(cause)} happened before ${nameOf(effect)}`;
  if (!(cause.lamport < effect.lamport)) return `${truth}, but its Lamport stamp is not smaller`;
  return order.compareTotal(cause, effect) === -1
    ? undefined
    : `${truth}, but compareTotal does not put it first`;
}

/** However much has been forgotten, a receipt knows of what it received. */
export function checkReceipt(order: Comparisons, send: Stamp, receipt: Stamp): Breach {
  const said = order.compare(send, receipt);
  return said === "before"
    ? undefined
    : `${nameOf(receipt)} received ${nameOf(send)}, but compare says "${said}"`;
}

/** An edge may be older than a cause of its stamp, yet time must not contradict the vectors. */
function checkTimeOfCause(order: Comparisons, cause: Point | undefined, effect: Point): Breach {
  if (!cause || effect.datedMs === effect.atMs || cause.isWaived || effect.isWaived)
    return undefined;
  return order.compareTime(cause.stamp, effect.stamp) === "after"
    ? `${nameOf(cause.stamp)} happened before ${nameOf(effect.stamp)}, but compareTime puts it after`
    : undefined;
}

export function checkTime(order: Comparisons, one: Point, other: Point): Breach {
  if (one.isWaived || other.isWaived) return undefined;
  for (const [a, b] of [
    [one, other],
    [other, one],
  ]) {
    const said = order.compareTime(a.stamp, b.stamp);
    const leadMs = (b.datedMs ?? NaN) - (a.datedMs ?? NaN);
    if (said === "unknown" || !(said === "before" ? leadMs <= 0 : leadMs >= 0)) continue;
    return `compareTime puts ${nameOf(a.stamp)} ${said} ${nameOf(b.stamp)}, against true time`;
  }
  return undefined;
}

function nameOf({ node, lamport }: Stamp): string {
  return `${node}@${lamport}`;
}
