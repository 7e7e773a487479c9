import { REPORT_BYTES_MAX } from "../services/events/parse.js";
import type { EventStore } from "../services/events/store.js";

/** The longest that work on events goes on before the sockets are read again. */
export const SLICE_MS = 0.5;
const WAITING_MAX = 2048;

/** Puts off parsing, so that a time request behind a run of reports is answered first. */
export class EventInbox {
  readonly #store: EventStore;
  readonly #waiting: [sender: string, payload: string][] = [];

  constructor(store: EventStore) {
    this.#store = store;
  }

  take(sender: string, payload: Buffer | string): void {
    if (payload.length > REPORT_BYTES_MAX) {
      this.#store.counts.malformed += 1;
      return;
    }
    const length = this.#waiting.push([sender, payload.toString()]);
    if (length === 1) setImmediate(this.#drain);
    // A flood is slowed, not dropped: each report pays for the oldest.
    if (length > WAITING_MAX) this.#recordOldest();
  }

  readonly #drain = (): void => {
    const untilMs = performance.now() + SLICE_MS;
    while (this.#waiting.length > 0 && performance.now() < untilMs) this.#recordOldest();
    if (this.#waiting.length > 0) setImmediate(this.#drain);
  };

  #recordOldest(): void {
    const report = this.#waiting.shift();
    if (report !== undefined) this.#store.record(...report);
  }
}
