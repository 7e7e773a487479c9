import type { Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { FeedMessage, GatewayStatus, TruthSample } from "./feed-types.js";
import type { FleetChanges } from "../services/fleet/fleet.js";
import type { GroupView } from "../services/witness/view.js";
import type { NodeRow, SyncSample } from "../services/fleet/node-row.js";

export const RECENT_SAMPLES_MAX = 5000;
/** They share the bytes of each update. A hidden tab gives up its place. */
export const PAGES_MAX = 128;
/** A page that falls further behind is dropped, and reconnects. */
const PAGE_BACKLOG_BYTES_MAX = 4 * 1024 * 1024;
/** On top of that: one update can hold every row, and a dropped page would ask for them all again. */
const BACKLOG_BYTES_PER_ROW = 1024;
/** So many take a fraction of a millisecond to encode. */
export const SLICE_ITEMS = 200;
/** Leaves most of the thread to the boards while a page opens. */
const SLICE_GAP_MS = 2;
const [EVENT_START, EVENT_END] = ["data: ", "\n\n"];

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
  /** Updates are held while a page is still getting its slices. */
  readonly #heldUpdatesByPage = new Map<Writable, Buffer[] | undefined>();

  constructor(status: () => GatewayStatus, rows: () => NodeRow[], groups: () => GroupView[]) {
    this.#status = status;
    this.#rows = rows;
    this.#groups = groups;
  }

  get isFull(): boolean {
    return this.#heldUpdatesByPage.size >= PAGES_MAX;
  }

  addSample(sample: SyncSample): void {
    this.#samples.add(sample);
  }

  addTruth(sample: TruthSample): void {
    this.#truths.add(sample);
  }

  /** Sends the present state in slices, between which time requests are answered. */
  async attach(page: Writable): Promise<void> {
    const heldUpdates: Buffer[] = [];
    this.#heldUpdatesByPage.set(page, heldUpdates);
    const closed = new Promise((resolve) => page.once("close", resolve));
    void closed.then(() => this.#heldUpdatesByPage.delete(page));

    for (const message of this.#slices()) {
      const written = new Promise((resolve) => page.write(encodeEvent(message), resolve));
      if (!message.hasMore) break;
      await Promise.race([written, closed]);
      await sleep(SLICE_GAP_MS);
      if (page.destroyed) return;
    }
    for (const update of heldUpdates) page.write(update);
    this.#heldUpdatesByPage.set(page, undefined);
  }

  flush(changes: FleetChanges & { groups: GroupView[] }): void {
    const news = { samples: this.#samples.takeUnsent(), truths: this.#truths.takeUnsent() };
    if (this.#heldUpdatesByPage.size === 0) return;
    const update = encodeEvent({ type: "update", gateway: this.#status(), ...changes, ...news });
    for (const [page, held] of this.#heldUpdatesByPage) {
      const heldBytes = held?.reduce((sum, { length }) => sum + length, 0) ?? 0;
      if (this.#isTooFarBehind(page.writableLength + heldBytes)) page.destroy();
      else if (held) held.push(update);
      else page.write(update);
    }
  }

  #isTooFarBehind(backlogBytes: number): boolean {
    const excessBytes = backlogBytes - PAGE_BACKLOG_BYTES_MAX;
    return excessBytes > 0 && excessBytes > this.#rows().length * BACKLOG_BYTES_PER_ROW;
  }

  /** Rows go first, since a page drops the samples of a board that it does not know. */
  *#slices(): Generator<FeedMessage> {
    const [gateway, rows, groups] = [this.#status(), this.#rows(), this.#groups()];
    const [samples, truths] = [this.#samples.sent, this.#truths.sent];
    const itemCount = rows.length + groups.length + samples.length + truths.length;
    for (let first = 0; first === 0 || first < itemCount; first += SLICE_ITEMS) {
      let from = first;
      const slice = <Item>(list: Item[]): Item[] => {
        const part = list.slice(Math.max(from, 0), Math.max(from + SLICE_ITEMS, 0));
        from -= list.length;
        return part;
      };
      yield {
        ...(first === 0 ? { type: "snapshot" } : { type: "update", removedIds: [] }),
        gateway,
        rows: slice(rows),
        groups: slice(groups),
        samples: slice(samples),
        truths: slice(truths),
        hasMore: first + SLICE_ITEMS < itemCount,
      };
    }
  }
}

function encodeEvent(message: FeedMessage): Buffer {
  return Buffer.from(EVENT_START + JSON.stringify(message) + EVENT_END);
}

/** The JSON of an event that was written to a page, without a copy. */
export function dataOf(event: Buffer): Buffer {
  return event.subarray(EVENT_START.length, -EVENT_END.length);
}
