/** Exports that are under way. Each is made a piece at a time, with other work in between. */
import {
  type EventFilter,
  type StampedEvent,
  type StoredEvent,
} from "../../services/events/event.js";
import { EXPORT_FORMATS, type ExportName } from "../../services/events/export.js";
import type { StampedEvents } from "./stamped-events.js";

const READ_EVENTS = 500;
const PIECE_MS = 20;

export class Downloads {
  readonly #events: StampedEvents;
  readonly #piecesById = new Map<number, Iterator<string>>();

  constructor(events: StampedEvents) {
    this.#events = events;
  }

  /** It holds no event that arrives later. */
  begin(id: number, format: ExportName, filter: EventFilter): void {
    const before = Math.min(filter.before ?? Infinity, this.#events.end);
    const pieces = EXPORT_FORMATS[format].pieces(this.#read({ ...filter, before }));
    this.#piecesById.set(id, pieces[Symbol.iterator]());
  }

  /** Perhaps empty, and undefined after the last. A RangeError comes before any text does. */
  next(id: number): string | undefined {
    const pieces = this.#piecesById.get(id);
    if (pieces === undefined) return undefined;
    let text = "";
    for (const untilMs = performance.now() + PIECE_MS; performance.now() < untilMs; ) {
      const step = pieces.next();
      if (step.done) {
        this.end(id);
        break;
      }
      text += step.value;
    }
    return text;
  }

  end(id: number): void {
    this.#piecesById.delete(id);
  }

  *#read(filter: EventFilter): Generator<StampedEvent> {
    let events: StoredEvent[];
    for (let from = filter.from ?? 0; ; from = events[READ_EVENTS - 1].position + 1) {
      const search = { ...filter, from, sort: "arrival", take: "oldest" } as const;
      events = this.#events.find({ ...search, limit: READ_EVENTS });
      yield* events;
      if (events.length < READ_EVENTS) return;
    }
  }
}
