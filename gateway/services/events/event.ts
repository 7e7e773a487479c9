import type { Handover } from "../../../firmware/core/order/wire.js";
import type { Stamp } from "../../../firmware/core/order-api.js";

/** No stamp is used twice, so these two name an event. */
export type EventName = Pick<Stamp, "node" | "lamport">;

/** An event that a node reported. Plain JSON. */
export interface StampedEvent {
  kind: "local" | "send" | "receive";
  /** The app's label, or a message's topic. */
  label: string | null;
  stamp: Stamp;
  /** What a receipt received. */
  send?: EventName;
}

/** An array will do. The store's lists unpack each event only when it is read. */
export interface EventList {
  length: number;
  at(index: number): StampedEvent | undefined;
}

/** The answer of `GET /api/events`. A position counts events in order of arrival, from 0. */
export interface EventWindow {
  /** The position of the oldest event held, and of the next to arrive. */
  oldest: number;
  end: number;
  /** The position of `events[0]`. */
  from: number;
  /** How the recent eras followed each other, for `compareAcrossEras`. */
  handovers: Handover[];
  events: StampedEvent[];
}

export const EVENTS_MAX = 100_000;
export const WINDOW_EVENTS_MAX = 5000;

export function keyOf({ node, lamport }: EventName): string {
  return [node, lamport].join(" ");
}
