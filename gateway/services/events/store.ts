import { EVENTS_MAX, type EventList, keyOf, type StampedEvent } from "./event.js";
import { parseEvent } from "./parse.js";

/** A fleet has few rosters. This is for one whose vectors keep naming different nodes. */
export const ROSTERS_BYTES_MAX = 16 * 1024 * 1024;
const ROSTER_OVERHEAD_BYTES = 128;

/** The names of a vector, joined by spaces, and shared by every vector with the same names. */
interface Roster {
  names: string;
  uses: number;
}

/** An event whose vector is kept as a roster and a count for each name. */
interface Packed {
  event: StampedEvent;
  roster: Roster;
  counts: number[];
}

const NO_VECTOR = {};

/** The newest events, in order of arrival. When it is full, the oldest go. */
export class EventStore {
  readonly counts = { stored: 0, duplicate: 0, malformed: 0 };
  readonly #eventsMax: number;
  readonly #ring: (Packed | undefined)[] = [];
  readonly #keys = new Set<string>();
  readonly #rosters = new Map<string, Roster>();
  #rostersBytes = 0;
  #oldest = 0;

  constructor(eventsMax = EVENTS_MAX) {
    this.#eventsMax = eventsMax;
  }

  /** The position of the oldest event held, which is also how many have been evicted. */
  get oldest(): number {
    return this.#oldest;
  }

  /** The position of the next event to arrive. */
  get end(): number {
    return this.counts.stored;
  }

  /** Takes the payload of `<prefix>/event/<sender>`. What it drops, it counts. */
  record(sender: string, payload: string): void {
    const event = parseEvent(sender, payload);
    if (event === undefined) this.counts.malformed += 1;
    else if (this.#keys.has(keyOf(event.stamp))) this.counts.duplicate += 1;
    else this.#add(event);
  }

  /** Those held from position `from` up to `to`. Later arrivals and evictions do not change it. */
  list(from = 0, to = Infinity): EventList {
    const first = Math.max(from, this.oldest);
    const length = Math.max(Math.min(to, this.end) - first, 0);
    const start = first % this.#eventsMax;
    const head = this.#ring.slice(start, start + length);
    const held = head.concat(this.#ring.slice(0, length - head.length));
    return { length, at: (index) => held[index] && unpack(held[index]) };
  }

  #add(event: StampedEvent): void {
    if (this.end - this.oldest === this.#eventsMax) this.#evict();
    const { vector } = event.stamp;
    event.stamp.vector = NO_VECTOR;
    const roster = this.#useRoster(Object.keys(vector).join(" "));
    this.#ring[this.end % this.#eventsMax] = { event, roster, counts: Object.values(vector) };
    this.#keys.add(keyOf(event.stamp));
    this.counts.stored += 1;
    while (this.#rostersBytes > ROSTERS_BYTES_MAX) this.#evict();
  }

  #useRoster(names: string): Roster {
    const roster = this.#rosters.get(names) ?? { names, uses: 0 };
    if (roster.uses++ === 0) {
      this.#rosters.set(names, roster);
      this.#rostersBytes += ROSTER_OVERHEAD_BYTES + names.length;
    }
    return roster;
  }

  #evict(): void {
    const slot = this.#oldest++ % this.#eventsMax;
    const { event, roster } = this.#ring[slot] as Packed;
    this.#ring[slot] = undefined;
    this.#keys.delete(keyOf(event.stamp));
    if (--roster.uses === 0) {
      this.#rosters.delete(roster.names);
      this.#rostersBytes -= ROSTER_OVERHEAD_BYTES + roster.names.length;
    }
  }
}

function unpack({ event, roster, counts }: Packed): StampedEvent {
  const vector = Object.fromEntries(roster.names.split(" ").map((node, at) => [node, counts[at]]));
  return { ...event, stamp: { ...event.stamp, vector } };
}
