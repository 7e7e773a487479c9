/**
 * Happened-before, from what the simulator saw: the order of each board's events, and which send
 * each receipt took. Stamps ride along and decide nothing. An event's past is held as the last
 * event of each board in it, and those hold no past of their own, so history is not kept.
 */
import type { Stamp } from "../../../firmware/core/order-api.js";

/** One stamped event. */
export interface Point {
  /** Counts the run's events, so it rises along each line. */
  id: number;
  stamp: Stamp;
  /** True time since the start of the run. */
  atMs: number;
  /** The true time that it dates: an edge's, or `atMs`. Undefined for an `at` that is no known edge. */
  datedMs?: number;
  /** Whether the board's bounds were excused. */
  isWaived: boolean;
  /** The stamp of its line's next event, once there is one. */
  nextStamp?: Stamp;
}

/** One board's events, across its boots. A blank board that takes over the id starts another. */
export interface Line {
  id: string;
  /** It has been seen with a stored mark, so a boot without one is another board's. */
  wasMarked?: boolean;
  first?: Stamp;
  last?: Point;
  past: Past;
}

type Frontier = ReadonlyMap<Line, Point>;

export interface Past {
  whole: Frontier;
  /** Without the chains that enter a board by message before its reboot and continue after it. */
  remembered: Frontier;
  /** It holds a stamp that no board is known to have made, which may claim anything. */
  hasStranger: boolean;
}

/** An event with its past, itself included. */
export interface Occurrence {
  point: Point;
  past: Past;
}

export function emptyLine(id: string): Line {
  return { id, past: { whole: new Map(), remembered: new Map(), hasStranger: false } };
}

export function reboot(line: Line): void {
  line.past = { ...line.past, remembered: new Map(line.last ? [[line, line.last]] : []) };
}

/** `sent` is undefined for a stranger's stamp. */
export function hear(line: Line, sent: Past | undefined): void {
  const { past } = line;
  line.past = sent
    ? {
        whole: later(past.whole, sent.whole),
        remembered: later(past.remembered, sent.remembered),
        hasStranger: past.hasStranger || sent.hasStranger,
      }
    : { ...past, hasStranger: true };
}

export function append(line: Line, point: Point): Occurrence {
  const { whole, remembered, hasStranger } = line.past;
  if (line.last) line.last.nextStamp = point.stamp;
  line.first ??= point.stamp;
  line.last = point;
  line.past = {
    whole: new Map(whole).set(line, point),
    remembered: new Map(remembered).set(line, point),
    hasStranger,
  };
  return { point, past: line.past };
}

function later(own: Frontier, heard: Frontier): Frontier {
  const merged = new Map(own);
  for (const [line, point] of heard) {
    if (point.id > (own.get(line)?.id ?? -1)) merged.set(line, point);
  }
  return merged;
}
