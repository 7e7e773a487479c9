import type { Handover } from "../../firmware/core/order/wire.js";
import {
  type EventWindow,
  type StampedEvent,
  WINDOW_EVENTS_MAX,
} from "../../gateway/services/events/event.js";
import { fetchJson } from "./fetch-json.js";

const FIRST_WINDOW_EVENTS = 1000;

/** An unbroken run of the gateway's events, up to its newest. Older ones load when asked for. */
export class EventHistory {
  events: StampedEvent[] = [];
  handovers: Handover[] = [];
  /** The gateway's positions: of `events[0]`, and of the oldest event that it still holds. */
  private from = 0;
  private oldest = 0;
  private isLoading = false;

  constructor(private readonly onChange: () => void) {}

  /** `end` is the position of the gateway's next event. */
  loadNewer(end: number): void {
    const next = this.from + this.events.length;
    if (!(end > next)) return;
    if (this.events.length > 0) void this.load(next, WINDOW_EVENTS_MAX);
    else void this.load(Math.max(end - FIRST_WINDOW_EVENTS, 0), FIRST_WINDOW_EVENTS);
  }

  loadOlder(): void {
    const limit = Math.min(this.from - this.oldest, WINDOW_EVENTS_MAX);
    if (limit > 0) void this.load(this.from - limit, limit);
  }

  private async load(from: number, limit: number): Promise<void> {
    if (this.isLoading) return;
    this.isLoading = true;
    const window = await fetchJson<EventWindow>(`api/events?from=${from}&limit=${limit}`);
    this.isLoading = false;
    if (window === undefined) return;
    this.handovers = window.handovers;
    this.join(window);
    this.onChange();
  }

  private join({ oldest, from, events }: EventWindow): void {
    const next = this.from + this.events.length;
    if (from < this.from) {
      this.events = events.slice(0, this.from - from).concat(this.events);
      this.from = from;
    } else if (from > next) {
      this.events = events;
      this.from = from;
    } else {
      this.events = this.events.concat(events.slice(next - from));
    }
    this.oldest = oldest;
    // What the gateway has evicted goes too, which bounds the page's memory.
    if (oldest <= this.from) return;
    this.events = this.events.slice(oldest - this.from);
    this.from = oldest;
  }
}
