import { FairRoom } from "../services/events/fair-room.js";
import { REPORT_BYTES_MAX } from "../../firmware/core/order/wire.js";

export type Report = [sender: string, payload: string];

const WAITING_BYTES_MAX = 32 * 1024 ** 2;
const REPORT_OVERHEAD_BYTES = 100;

/** Holds reports, unread, for the history's worker: no time request waits while one is parsed. */
export class EventInbox {
  readonly counts = { stored: 0, duplicate: 0, malformed: 0, dropped: 0 };
  /** As the worker last said: the position of the next event, and how many have made way. */
  end = 0;
  evicted = 0;
  readonly #room = new FairRoom(WAITING_BYTES_MAX);
  #waiting: Report[] = [];

  take(sender: string, payload: Buffer | string): void {
    if (payload.length > REPORT_BYTES_MAX) {
      this.counts.malformed += 1;
    } else if (this.#room.claim(sender, payload.length + REPORT_OVERHEAD_BYTES)) {
      this.#waiting.push([sender, payload.toString()]);
    } else {
      this.counts.dropped += 1;
    }
  }

  empty(): Report[] {
    const reports = this.#waiting;
    this.#waiting = [];
    this.#room.clear();
    return reports;
  }
}
