/** The diagram's events, each with its place on both axes and its part in what is picked. */
import { compareTotal } from "../../../firmware/core/order/compare.js";
import type { Handover } from "../../../firmware/core/order/wire.js";
import {
  type Break,
  keyOf,
  lineOf,
  ownCountOf,
  type StampedEvent,
  type StoredEvent,
} from "../../../gateway/services/events/event.js";
import {
  breakBetween,
  type Cone,
  coneOf,
  graphOf,
  type Relation,
  relationsTo,
} from "../../../gateway/services/events/graph.js";
import { compareNames } from "../format.js";
import { LamportAxis } from "./lamport-axis.js";

export type Axis = "time" | "lamport";

/** A line's colour in theme.css, and its dashes. */
export interface Stroke {
  colour: string;
  dashes?: number[];
  widthPx?: number;
}

/** How to draw an event that is more than a stamp. Its colours stay, whatever is picked. */
export interface Look {
  /** In place of the usual words. */
  description: string;
  /** Written beside it, in place of its label. */
  text?: string;
  colour?: string;
  shape?: "dot" | "diamond" | "cross";
  /** Of the arrow that it receives. */
  arrow?: Stroke;
  /** A bar runs along the line to that event, or on past the last. */
  bar?: { colour: string; until: StampedEvent | undefined };
}

export interface DrawnEvent extends StampedEvent, Partial<Pick<StoredEvent, "position" | "break">> {
  look?: Look;
}

/** One life of a board. */
export interface Lane {
  line: string;
  node: string;
  title: string;
  /** By Lamport time. */
  marks: Mark[];
  /** From the top, or undefined when it is not shown. */
  row: number | undefined;
}

export interface Mark extends Record<Axis, number> {
  event: DrawnEvent;
  lane: Lane;
  previous: Mark | undefined;
  break: Break | undefined;
  /** How far its bounds are moved on the axis, since the clock has been set back. */
  backMs: number;
  /** A receipt's send, if that is held too. */
  send: Mark | undefined;
  bar: { until: Mark | undefined } | undefined;
  /** To the first pick. */
  relation: Relation | undefined;
  /** False once its event has left the list. */
  isHeld: boolean;
}

export class Marks {
  /** In Lamport's total order, so causes come first. */
  all: Mark[] = [];
  /** By name. */
  lanes: Lane[] = [];
  hasTime = false;
  lamportAxis = new LamportAxis([]);
  handovers: Handover[] = [];
  private arrived: Mark[] = [];
  private readonly markByEvent = new Map<StampedEvent, Mark>();
  private readonly markByKey = new Map<string, Mark>();
  private readonly laneByLine = new Map<string, Lane>();

  /** An event that was here before keeps its mark. */
  replace(events: readonly StampedEvent[], handovers: Handover[] = []): void {
    this.handovers = handovers;
    const previous = this.arrived;
    for (const mark of previous) mark.isHeld = false;
    // Mostly the same run again, so the next mark is tried before the slower look-up.
    let next = previous.findIndex(({ event }) => event === events[0]);
    this.arrived = events.map((event) => {
      if (next < 0 && event === previous[0]?.event) next = 0;
      const isNext = next >= 0 && previous[next]?.event === event;
      const mark = isNext ? previous[next++] : (this.of(event) ?? this.add(event));
      mark.isHeld = true;
      return mark;
    });
    this.dropUnheld();
    this.all.sort(
      (a, b) =>
        a.event.stamp.lamport - b.event.stamp.lamport || compareTotal(a.event.stamp, b.event.stamp),
    );
    this.lamportAxis = new LamportAxis(this.all.map(({ event }) => event.stamp.lamport));

    for (const lane of this.laneByLine.values()) lane.marks = [];
    for (const [at, mark] of this.all.entries()) {
      mark.lamport = this.lamportAxis.places[at];
      const before = mark.lane.marks.at(-1);
      if (before !== mark.previous || !before) mark.break = breakBefore(mark.event, before?.event);
      mark.previous = before;
      mark.lane.marks.push(mark);
      if (mark.event.send) mark.send ??= this.markByKey.get(keyOf(mark.event.send));
      const bar = mark.event.look?.bar;
      if (bar) mark.bar = { until: bar.until && this.of(bar.until) };
    }
    for (const { line, marks } of this.laneByLine.values()) {
      if (marks.length === 0) this.laneByLine.delete(line);
    }
    const startOf = ({ marks: [{ event }] }: Lane): number => event.position ?? 0;
    this.lanes = [...this.laneByLine.values()].sort(
      (a, b) => compareNames(a.node, b.node) || startOf(a) - startOf(b),
    );
    this.lanes.forEach((lane, at) => {
      lane.title = lane.node === this.lanes[at + 1]?.node ? `${lane.node} (replaced)` : lane.node;
    });
    this.hasTime = this.all.some(({ event }) => event.stamp.era !== undefined);
    if (this.hasTime) placeInTime(this.all, this.lanes, setBacksOf(handovers));
  }

  of(event: StampedEvent): Mark | undefined {
    return this.markByEvent.get(event);
  }

  /** The mark of this event, or of a copy of it. */
  named({ stamp }: StampedEvent): Mark | undefined {
    return this.markByKey.get(keyOf(stamp));
  }

  /** As far as the events that are held show it. */
  coneOf({ event }: Mark): Cone {
    const lines = this.lanes.map(
      ({ line, marks }) => [line, marks.map((mark) => mark.event)] as const,
    );
    return coneOf(graphOf(new Map(lines)), event);
  }

  /** Marks the causal past and future of `pick`, and counts them. */
  relateTo(pick: Mark | undefined, cone?: Cone): Record<Relation, number> {
    const relationOf = pick && relationsTo(pick.event, cone);
    const counts = { before: 0, after: 0, concurrent: 0, equal: 0 };
    for (const mark of this.all) {
      mark.relation = relationOf?.(mark.event);
      if (mark.relation) counts[mark.relation] += 1;
    }
    return counts;
  }

  private add(event: StampedEvent): Mark {
    const { node, lamport } = event.stamp;
    const line = lineOf(event.stamp);
    const lane = this.laneByLine.get(line) ?? {
      line,
      node,
      title: node,
      marks: [],
      row: undefined,
    };
    const mark: Mark = {
      event,
      lane,
      lamport,
      time: NaN,
      backMs: 0,
      previous: undefined,
      break: undefined,
      send: undefined,
      bar: undefined,
      relation: undefined,
      isHeld: true,
    };
    this.laneByLine.set(line, lane);
    this.markByKey.set(keyOf(event.stamp), mark);
    this.markByEvent.set(event, mark);
    this.all.push(mark);
    return mark;
  }

  private dropUnheld(): void {
    this.all = this.all.filter((mark) => {
      if (mark.send?.isHeld === false) mark.send = undefined;
      if (mark.isHeld) return true;
      const key = keyOf(mark.event.stamp);
      // A fresh copy of the event may have taken the key.
      if (this.markByKey.get(key) === mark) this.markByKey.delete(key);
      this.markByEvent.delete(mark.event);
      return false;
    });
  }
}

/** The gateway knows of events that are not held here, but not of one that has arrived since it said. */
function breakBefore(event: DrawnEvent, previous: DrawnEvent | undefined): Break | undefined {
  const afterCount = event.position === undefined ? 0 : (event.break?.afterCount ?? Infinity);
  return previous && ownCountOf(previous) > afterCount
    ? breakBetween(previous, event)
    : event.break;
}

/** Keeps events with no time apart, so that zooming in can reach each. */
const UNTIMED_STEP_MS = 20;

/** By era, how far the clock has since been set back. Its events move by that, to stay in order. */
function setBacksOf(handovers: Handover[]): Map<number | undefined, number> {
  const setBacksMs = new Map<number | undefined, number>();
  for (const [fromEra, toEra, endMs, startMs] of handovers.toReversed()) {
    setBacksMs.set(fromEra, (setBacksMs.get(toEra) ?? 0) + Math.max(endMs - startMs, 0));
  }
  return setBacksMs;
}

/**
 * An event goes in the middle of its bounds, or later within them if a cause is later. One with no
 * time goes just after its causes, or else just before what follows it.
 */
function placeInTime(
  all: Mark[],
  lanes: Lane[],
  setBacksMs: Map<number | undefined, number>,
): void {
  const previousMs = new Map<Lane, number>();
  let firstMs = Infinity;
  for (const mark of all) {
    const { earliest, latest, era } = mark.event.stamp;
    const causeMs = Math.max(previousMs.get(mark.lane) ?? -Infinity, mark.send?.time ?? -Infinity);
    if (earliest === undefined || latest === undefined) {
      mark.time = causeMs + UNTIMED_STEP_MS;
    } else {
      const backMs = setBacksMs.get(era) ?? 0;
      mark.backMs = backMs;
      mark.time = Math.min(Math.max((earliest + latest) / 2 - backMs, causeMs), latest - backMs);
      firstMs = Math.min(firstMs, mark.time);
    }
    previousMs.set(mark.lane, mark.time);
  }

  for (const { marks } of lanes) {
    let nextMs: number | undefined;
    for (let at = marks.length - 1; at >= 0; at--) {
      const mark = marks[at];
      if (mark.time === -Infinity) mark.time = (nextMs ?? firstMs) - UNTIMED_STEP_MS;
      else if (mark.event.stamp.era === undefined)
        mark.time = Math.min(mark.time, nextMs ?? Infinity);
      nextMs = mark.time;
    }
  }
  for (let at = all.length - 1; at >= 0; at--) {
    const { send, time } = all[at];
    if (send && send.event.stamp.era === undefined) send.time = Math.min(send.time, time);
  }
}
