/**
 * Happened-before over a set of events. One vector is not enough: a board forgets entries at a
 * reboot, and evicts them when it knows too many. But what it forgot is still in its earlier events,
 * which came before. So the graph has two kinds of edge: from an event to the next of its line, and
 * to an event from each that its vector has heard of. Both are true orders, and so is their closure.
 */
import type { Stamp } from "../../../firmware/core/order-api.js";
import { type Break, lineOf, ownCountOf, type StampedEvent } from "./event.js";

export type Relation = "before" | "after" | "concurrent" | "equal";

/** By line: the own count of the last event before some event, and of the first after it. */
export interface Cone {
  past: Record<string, number>;
  future: Record<string, number>;
}

export interface EventGraph {
  lines(): Iterable<string>;
  lastUpTo(line: string, count: number): StampedEvent | undefined;
  /**
   * In order, among a line's events with counts over `after` and up to `upTo`: at least those of
   * which the next has forgotten something. Those up to `afterLamport` may be left out.
   */
  forgotten(line: string, after: number, upTo: number, afterLamport: number): StampedEvent[];
}

/** A board resumes at least this far on, so a shorter jump was no reboot of an older one. */
const REBOOT_COUNT_MIN = 1000;

/** For each id of the vector, whose life its count belongs to. */
export function livesOf({ node, life = "", lives = "", vector }: Stamp): Map<string, string> {
  const stated = new Map(lives.split(/[ ,]+/).map((word) => word.split(":") as [string, string]));
  stated.set(node, life);
  return new Map(Object.keys(vector).map((id) => [id, stated.get(id) ?? ""]));
}

/** By line, the last count that the event has heard of. */
export function heardBy({ stamp, send }: StampedEvent): Map<string, number> {
  const heard = new Map<string, number>();
  for (const [node, life] of livesOf(stamp)) heard.set(lineOf({ node, life }), stamp.vector[node]);
  if (send?.count !== undefined && send.node !== stamp.node) heard.set(lineOf(send), send.count);
  return heard;
}

export function hasForgotten(later: StampedEvent, earlier: StampedEvent): boolean {
  const heard = heardBy(later);
  return [...heardBy(earlier)].some(([line, count]) => count > (heard.get(line) ?? 0));
}

/** The two are neighbours in a line. */
export function breakBetween(earlier: StampedEvent, later: StampedEvent): Break | undefined {
  const [afterCount, count] = [ownCountOf(earlier), ownCountOf(later)];
  if (later.boot !== undefined) {
    const missing = count - Math.max(afterCount, later.boot) - 1;
    if (later.boot !== earlier.boot) return { afterCount, reboot: "yes", missing };
    return missing > 0 ? { afterCount, reboot: "no", missing } : undefined;
  }
  const missing = count - afterCount - 1;
  if (missing <= 0) return undefined;
  // Within a boot, an older board loses no entry, and its count never outruns its Lamport time.
  const { lamport, vector } = earlier.stamp;
  const hasRebooted =
    count - afterCount > later.stamp.lamport - lamport ||
    Object.keys(vector).some((id) => !(later.stamp.vector[id] >= vector[id]));
  if (hasRebooted) return { afterCount, reboot: "yes", missing: 0 };
  return { afterCount, reboot: count > REBOOT_COUNT_MIN ? "perhaps" : "no", missing };
}

export function coneOf(graph: EventGraph, event: StampedEvent): Cone {
  return {
    past: Object.fromEntries(pastOf(graph, event)),
    future: Object.fromEntries(futureOf(graph, event)),
  };
}

/** How other events stand to `event`: by the two vectors, and by its cone if that is known. */
export function relationsTo(event: StampedEvent, cone?: Cone): (other: StampedEvent) => Relation {
  const [ownLine, ownCount, heard] = [lineOf(event.stamp), ownCountOf(event), heardBy(event)];
  const { node, lamport } = event.stamp;
  return (other) => {
    const [line, count] = [lineOf(other.stamp), ownCountOf(other)];
    if (line === ownLine && count === ownCount) return "equal";
    // Lamport times rise along every true chain, whatever a false vector claims.
    if (other.stamp.lamport < lamport) {
      if (count <= Math.max(heard.get(line) ?? 0, cone?.past[line] ?? 0)) return "before";
    } else if (other.stamp.lamport > lamport) {
      if (count >= (cone?.future[line] ?? Infinity)) return "after";
      const mayKnow = other.stamp.vector[node] >= ownCount;
      if (mayKnow && (heardBy(other).get(ownLine) ?? 0) >= ownCount) return "after";
    }
    return "concurrent";
  };
}

/** Between them, these know all that the line knew in the range. */
function landmarksOf(
  graph: EventGraph,
  ...range: Parameters<EventGraph["forgotten"]>
): StampedEvent[] {
  const [line, after, upTo] = range;
  const last = graph.lastUpTo(line, upTo);
  return last && ownCountOf(last) > after ? [...graph.forgotten(...range), last] : [];
}

function pastOf(graph: EventGraph, event: StampedEvent): Map<string, number> {
  const past = heardBy(event);
  const followed = new Map<string, number>();
  const due = new Set(past.keys());
  for (const line of due) {
    due.delete(line);
    const upTo = past.get(line) ?? 0;
    for (const landmark of landmarksOf(graph, line, followed.get(line) ?? 0, upTo, 0)) {
      if (landmark.stamp.lamport >= event.stamp.lamport) continue;
      for (const [other, count] of heardBy(landmark)) {
        if (count <= (past.get(other) ?? 0)) continue;
        past.set(other, count);
        due.add(other);
      }
    }
    followed.set(line, upTo);
  }
  return past;
}

function futureOf(graph: EventGraph, event: StampedEvent): Map<string, number> {
  const { lamport } = event.stamp;
  const future = new Map([[lineOf(event.stamp), ownCountOf(event)]]);
  const follows = (other: StampedEvent): boolean =>
    other.stamp.lamport > lamport &&
    [...heardBy(other)].some(([line, count]) => count >= (future.get(line) ?? Infinity));

  /** Up to the first landmark that follows, nothing is forgotten, so it can be halved. */
  function firstCountOf(line: string): number | undefined {
    const upTo = (future.get(line) ?? Number.MAX_SAFE_INTEGER) - 1;
    const landmark = landmarksOf(graph, line, 0, upTo, lamport).find(follows);
    if (landmark === undefined) return undefined;
    let [low, high] = [0, ownCountOf(landmark)];
    while (high - low > 1) {
      const middle = low + Math.floor((high - low) / 2);
      const found = graph.lastUpTo(line, middle);
      if (found && ownCountOf(found) > low && follows(found)) high = ownCountOf(found);
      else low = middle;
    }
    return high;
  }

  for (let isGrowing = true; isGrowing; ) {
    isGrowing = false;
    for (const line of graph.lines()) {
      const count = firstCountOf(line);
      if (count === undefined) continue;
      future.set(line, count);
      isGrowing = true;
    }
  }
  return future;
}

/** The graph of a few thousand events in memory. Each line is in order. */
export function graphOf(eventsByLine: Map<string, StampedEvent[]>): EventGraph {
  const of = (line: string): StampedEvent[] => eventsByLine.get(line) ?? [];
  return {
    lines: () => eventsByLine.keys(),
    lastUpTo: (line, count) => of(line).findLast((event) => ownCountOf(event) <= count),
    forgotten: (line, after, upTo) =>
      of(line).filter((event) => ownCountOf(event) > after && ownCountOf(event) <= upTo),
  };
}
