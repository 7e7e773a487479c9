import type { Handover } from "../../../firmware/core/order/wire.js";
import type { Stamp } from "../../../firmware/core/order-api.js";

/** No stamp is used twice in a board's life, so these name an event. */
export type EventName = Pick<Stamp, "node" | "life" | "lamport">;

/** An event that a node reported. Plain JSON. */
export interface StampedEvent {
  kind: "local" | "send" | "receive";
  /** The app's label, or a message's topic. */
  label: string | null;
  stamp: Stamp;
  /** What a receipt received. It has the sender's own `count` if the vector cannot tell. */
  send?: EventName & { count?: number };
  /** The board's own count when this boot began. Older boards do not say. */
  boot?: number;
}

/** What came between an event and the last one of its line that is stored. */
export interface Break {
  /** That one's own count, or 0 if there is none. */
  afterCount: number;
  /** `perhaps` is for an older board, whose reboot can look just like missing events. */
  reboot: "yes" | "no" | "perhaps";
  /** Events that were stamped and never arrived. The end of an earlier boot may add to them. */
  missing: number;
}

export interface StoredEvent extends StampedEvent {
  /** Counts events in order of arrival, from 0. */
  position: number;
  /** The middle of its bounds. With none, when it arrived. */
  atMs: number;
  break?: Break;
}

/** Each part that is given must match. */
export interface EventFilter {
  /** Part of the label, in either case. */
  label?: string;
  /** Whole ids, and parts of ids in either case. */
  nodes?: string[];
  boards?: string[];
  /** Of `atMs`. Both ends count. */
  sinceMs?: number;
  untilMs?: number;
  /** Positions. `before` itself does not count. */
  from?: number;
  before?: number;
}

export interface EventSearch extends EventFilter {
  sort: "arrival" | "time";
  /** Which end is given when more than `limit` match. */
  take: "oldest" | "newest";
  limit: number;
}

/** The answer of `GET /api/events`. */
export interface EventWindow {
  /** Positions are comparable only while this stays the same. */
  storeId: string;
  /** The position of the oldest event held, and of the next to arrive. */
  oldest: number;
  end: number;
  /** A crash loses the events from this position on, and their positions are used again. */
  savedEnd: number;
  /** The position of `events[0]`, and the `from` that goes on after the last. */
  from: number;
  next: number;
  /** More match, beyond the end that was not taken. */
  hasMore: boolean;
  /** How the recent eras followed each other, for `compareAcrossEras`. */
  handovers: Handover[];
  /** Oldest first. */
  events: StoredEvent[];
}

export const WINDOW_EVENTS_MAX = 5000;

/** A line is one life of a board: its events from blank Storage until it is replaced or erased. */
export function lineOf({ node, life = "" }: Omit<EventName, "lamport">): string {
  return `${node}:${life}`;
}

export function keyOf(name: EventName): string {
  return `${lineOf(name)} ${name.lamport}`;
}

/** It rises along a line, by one within a boot. */
export function ownCountOf({ stamp }: StampedEvent): number {
  return stamp.vector[stamp.node];
}
