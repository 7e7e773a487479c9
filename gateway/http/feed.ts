import type { Writable } from "node:stream";
import type { FeedMessage, GatewayStatus, TruthSample } from "../feed-types.js";
import type { FleetChanges } from "../services/fleet.js";
import type { GroupView } from "../services/group/view.js";
import type { NodeRow, SyncSample } from "../services/node-row.js";

export const RECENT_SAMPLES_MAX = 5000;
export const PAGES_MAX = 32;
/** Besides its snapshot. A page that falls further behind is dropped, and reconnects. */
export const PAGE_BACKLOG_BYTES_MAX = 4 * 1024 * 1024;

/** The newest samples, of which the last few have not been sent yet. */
class Recent<Sample> {
  #sent: Sample[] = [];
  #unsent: Sample[] = [];

  add(sample: Sample): void {
    this.#unsent.push(sample);
  }

  get sent(): Sample[] {
    return this.#sent;
  }

  takeUnsent(): Sample[] {
    const unsent = this.#unsent.slice(-RECENT_SAMPLES_MAX);
    this.#unsent = [];
    this.#sent = this.#sent.concat(unsent).slice(-RECENT_SAMPLES_MAX);
    return unsent;
  }
}

/** The dashboard's stream. It bypasses the broker, so that a page cannot delay a board. */
export class Feed {
  readonly #status: () => GatewayStatus;
  readonly #rows: () => NodeRow[];
  readonly #groups: () => GroupView[];
  readonly #samples = new Recent<SyncSample>();
  readonly #truths = new Recent<TruthSample>();
  readonly #backlogBytesMaxByPage = new Map<Writable, number>();

  constructor(status: () => GatewayStatus, rows: () => NodeRow[], groups: () => GroupView[]) {
    this.#status = status;
    this.#rows = rows;
    this.#groups = groups;
  }

  get isFull(): boolean {
    return this.#backlogBytesMaxByPage.size >= PAGES_MAX;
  }

  addSample(sample: SyncSample): void {
    this.#samples.add(sample);
  }

  addTruth(sample: TruthSample): void {
    this.#truths.add(sample);
  }

  attach(page: Writable): void {
    const snapshot = encodeEvent({
      type: "snapshot",
      gateway: this.#status(),
      rows: this.#rows(),
      groups: this.#groups(),
      samples: this.#samples.sent,
      truths: this.#truths.sent,
    });
    this.#backlogBytesMaxByPage.set(page, snapshot.length + PAGE_BACKLOG_BYTES_MAX);
    page.once("close", () => this.#backlogBytesMaxByPage.delete(page));
    page.write(snapshot);
  }

  flush(changes: FleetChanges & { groups: GroupView[] }): void {
    const news = { samples: this.#samples.takeUnsent(), truths: this.#truths.takeUnsent() };
    if (this.#backlogBytesMaxByPage.size === 0) return;
    const update = encodeEvent({ type: "update", gateway: this.#status(), ...changes, ...news });
    for (const [page, backlogBytesMax] of this.#backlogBytesMaxByPage) {
      if (page.writableLength > backlogBytesMax) page.destroy();
      else page.write(update);
    }
  }
}

function encodeEvent(message: FeedMessage): Buffer {
  return Buffer.from(`data: ${JSON.stringify(message)}\n\n`);
}
