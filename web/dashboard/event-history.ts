import type { Handover } from "../../firmware/core/order/wire.js";
import {
  type EventWindow,
  keyOf,
  type StoredEvent,
  WINDOW_EVENTS_MAX,
} from "../../gateway/services/events/event.js";
import { type EventQuery, eventsAddress } from "./event-query.js";
import { fetchJson } from "./fetch-json.js";

const FIRST_WINDOW_EVENTS = 1000;
export const LOADED_EVENTS_MAX = 100_000;
const RETRY_MS = 1000;

/** Parts of ids, and the time to open at. Without one, it opens at the newest events. */
export interface Place {
  boards: string[];
  atMs?: number;
}

type Load = "open" | "news" | "older" | "newer";

/** An unbroken run of the stored events: by arrival up to the newest, or by time about a moment. */
export class EventHistory {
  events: StoredEvent[] = [];
  handovers: Handover[] = [];
  place: Place = { boards: [] };
  storeId: string | undefined;
  hasOlder = false;
  hasNewer = false;
  /** Why the last load failed. It is tried again. */
  failure: string | undefined;
  private readonly due = new Set<Load>(["open"]);
  /** The gateway's positions: of the next event to ask for, and of the first that a crash loses. */
  private next = 0;
  private savedEnd = 0;
  private isLoading = false;
  private failedMs = -Infinity;

  constructor(private readonly onChange: (load: Load) => void) {}

  get isOpening(): boolean {
    return this.due.has("open");
  }

  open(place: Place): void {
    this.place = place;
    this.due.clear();
    this.want("open");
  }

  /** `end` is the position of the gateway's next event. */
  follow(end: number): void {
    this.want(end > this.next ? "news" : undefined);
  }

  /** The gateway may have crashed, and given the positions of what it lost to other events. */
  reconnect(): void {
    this.place = { ...this.place };
    const first = this.hasOlder && this.place.atMs === undefined ? this.events.at(0) : undefined;
    this.next = Math.min(this.next, Math.max(this.savedEnd, first?.position ?? 0));
    this.due.add("news");
  }

  extend(side: "older" | "newer"): void {
    const hasMore = side === "older" ? this.hasOlder : this.hasNewer;
    const canLoad = !this.isOpening && !this.isLoading && this.events.length < LOADED_EVENTS_MAX;
    if (hasMore && canLoad) this.want(side);
  }

  private want(load: Load | undefined): void {
    if (load) this.due.add(load);
    if (!this.isLoading && performance.now() >= this.failedMs + RETRY_MS) void this.loadDue();
  }

  private async loadDue(): Promise<void> {
    this.isLoading = true;
    for (const load of this.due) {
      const { place } = this;
      const answers = await Promise.all(
        this.queriesFor(load).map((query) =>
          fetchJson<EventWindow>(eventsAddress({ board: place.boards, ...query })),
        ),
      );
      // The reader has gone elsewhere meanwhile.
      if (place !== this.place) continue;
      this.failure = answers.find((answer) => answer instanceof Error)?.message;
      if (this.failure === undefined) this.take(load, answers as EventWindow[]);
      else this.failedMs = performance.now();
      this.onChange(load);
      if (this.failure !== undefined) break;
    }
    this.isLoading = false;
  }

  private queriesFor(load: Load): EventQuery[] {
    const { atMs } = this.place;
    const [first, last] = [this.events.at(0), this.events.at(-1)];
    const limit = load === "open" ? FIRST_WINDOW_EVENTS : WINDOW_EVENTS_MAX;
    if (atMs === undefined) {
      if (load === "news") return [{ from: this.next, limit }];
      return [{ before: load === "older" ? (first?.position ?? this.next) : undefined, limit }];
    }
    const older = (until?: number): EventQuery => ({ sort: "time", until, limit });
    const newer = (since?: number): EventQuery => ({ sort: "time", since, take: "oldest", limit });
    if (load === "open") return [older(atMs), newer(atMs)];
    if (load !== "news") return [load === "older" ? older(first?.atMs) : newer(last?.atMs)];
    // An event that arrives late may belong within the run.
    const since = this.hasOlder ? first?.atMs : undefined;
    return [{ from: this.next, since, until: this.hasNewer ? last?.atMs : undefined, limit }];
  }

  private take(load: Load, windows: EventWindow[]): void {
    const [{ storeId, handovers, hasMore, next, savedEnd }] = windows;
    this.due.delete(load);
    if (load !== "open" && storeId !== this.storeId)
      return this.open({ boards: this.place.boards });
    Object.assign(this, { storeId, handovers });
    const found = windows.flatMap(({ events }) => events);
    const isByTime = this.place.atMs !== undefined;
    if (load === "open") {
      this.events = [];
      this.hasNewer = windows.at(1)?.hasMore ?? false;
    }
    const kept = this.events.filter(({ position }) => load !== "news" || position < this.next);
    const countBefore = kept.length;
    this.events = isByTime ? joinByTime(kept, found) : joinByArrival(kept, found, load);
    // A window of one same time would be asked for again and again.
    const mayHaveMore = hasMore && this.events.length > countBefore;
    if (load === "open" || load === "older") this.hasOlder = mayHaveMore;
    if (load === "newer") this.hasNewer = mayHaveMore;
    if (load === "open" || load === "news") Object.assign(this, { next, savedEnd });
    if (load !== "news" || this.events.length <= LOADED_EVENTS_MAX) return;
    this.events = isByTime
      ? this.events.slice(0, LOADED_EVENTS_MAX)
      : this.events.slice(-LOADED_EVENTS_MAX);
    this[isByTime ? "hasNewer" : "hasOlder"] = true;
  }
}

function joinByArrival(kept: StoredEvent[], found: StoredEvent[], load: Load): StoredEvent[] {
  return load === "older" ? found.concat(kept) : kept.concat(found);
}

/** Windows by time overlap at their ends. */
function joinByTime(kept: StoredEvent[], found: StoredEvent[]): StoredEvent[] {
  if (found.length === 0) return kept;
  const byKey = new Map(found.concat(kept).map((event) => [keyOf(event.stamp), event]));
  return [...byKey.values()].sort((a, b) => a.atMs - b.atMs || a.position - b.position);
}
