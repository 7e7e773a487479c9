/** The gateway's side of the history: it queues news for the worker, and never waits for the disk. */
import { join } from "node:path";
import type { Logger } from "pino";
import { HISTORY_NAME } from "../data-folder/names.js";
import type { EventFilter } from "../services/events/event.js";
import type { ExportName } from "../services/events/export.js";
import type { Fleet, FleetChanges, FleetRecorder } from "../services/fleet/fleet.js";
import type { NodeRow, SyncSample } from "../services/fleet/node-row.js";
import type { TimelineEvent } from "../services/fleet/timeline.js";
import type { EventInbox } from "../site/event-inbox.js";
import type { FileState } from "../sqlite/file-state.js";
import { Thread } from "../sqlite/thread.js";
import { GATEWAY_ID } from "./event-log.js";
import type { EraSpan } from "./passes.js";
import { ExportRefusal } from "./refusal.js";
import { NEWS_SAMPLE_WIDTH, type News } from "./store.js";
import type { HistoryWorker, Query, QueryRefusal } from "./worker.js";

export interface HistoryOptions {
  dataDir: string;
  fleet: Fleet;
  eventInbox: EventInbox;
  clock: { era: number; nowMs(): number; monotonicMs(): number };
  log: Logger;
  /** The most that a crash loses. Each write costs a flush and some rewritten pages. */
  writePeriodMs?: number;
}

const WRITE_PERIOD_MS = 60_000;
/** Of samples, and of events, while the worker is busy. Newer ones are dropped and counted. */
export const QUEUED_MAX = 100_000;
/** Copying to the worker takes the gateway's thread, so a backlog goes in pieces of this many. */
const HANDED_MAX = 250;
export const QUERIES_MAX = 8;

const TROUBLES: Record<FileState, string> = {
  ok: "The history can be written",
  full: "The history cannot be written. It is tried again each minute",
  "in-use": "Another gateway on this data folder has the history. This one waits until it stops",
  damaged: "The history cannot be used, and is left as it is. Move it away and restart",
};

export class History implements FleetRecorder {
  state: FileState = "ok";
  readonly counts = { dropped: 0 };
  readonly #options: HistoryOptions;
  readonly #path: string;
  readonly #thread = new Thread<HistoryWorker>("#history-worker");
  readonly #queued: Omit<News, "rows"> = {
    eras: [],
    sampleIds: [],
    samples: [],
    events: [],
    removedIds: [],
  };
  readonly #changedRows = new Set<NodeRow>();
  #isOpen = false;
  #checked: Promise<unknown> | undefined;
  /** The background work that is under way. There is never more than one. */
  #work: Promise<void> | undefined;
  #writtenMs = performance.now();
  #queryCount = 0;
  #downloadCount = 0;
  #loggedDropCount = 0;

  constructor(options: HistoryOptions) {
    this.#options = options;
    this.#path = join(options.dataDir, HISTORY_NAME);
    options.fleet.recorder = this;
  }

  /** Restores the known boards. It never rejects: time is served with or without a history. */
  async open(): Promise<void> {
    this.#noteEra();
    await this.#guard(this.#open());
  }

  addSample(sample: SyncSample, driftPpm: number): void {
    const { sampleIds, samples } = this.#queued;
    if (!this.#hasRoom(sampleIds)) return;
    const boundMs = (sample.latestOffsetMs - sample.earliestOffsetMs) / 2;
    sampleIds.push(sample.id);
    const { atMs, errorMs, rttMs, errorBoundMs, era } = sample;
    samples.push(atMs, errorMs, boundMs, driftPpm, rttMs, errorBoundMs, era);
  }

  addEvent(id: string, event: TimelineEvent, era = this.#options.clock.era): void {
    const { events } = this.#queued;
    if (this.#hasRoom(events)) events.push([id, event, era]);
  }

  /** Call it a few times a second. */
  tick({ rows, removedIds }: FleetChanges): void {
    if (this.state === "damaged") return;
    this.#noteEra();
    for (const row of rows) this.#changedRows.add(row);
    for (const id of removedIds) {
      if (this.#hasRoom(this.#queued.removedIds)) this.#queued.removedIds.push(id);
    }
    this.#work ??= this.#guard(this.#catchUp()).finally(() => (this.#work = undefined));
  }

  nowMs(): number {
    return this.#options.clock.nowMs();
  }

  /** The answer's bytes. They cover every sample that was known at the last tick. */
  async answer(query: Query): Promise<Uint8Array | QueryRefusal> {
    if (this.#queryCount >= QUERIES_MAX) return { status: 503, message: "The history is busy" };
    this.#queryCount += 1;
    const answer = await this.#read(() => this.#thread.call("answer", query));
    this.#queryCount -= 1;
    return answer;
  }

  /** The pieces of an export of stamped events. It throws an `ExportRefusal`. */
  async *download(format: ExportName, filter: EventFilter): AsyncGenerator<Uint8Array, void> {
    const id = this.#downloadCount++;
    try {
      await this.#read(() => this.#thread.call("beginDownload", id, format, filter));
      for (;;) {
        const piece = await this.#read(() => this.#thread.call("continueDownload", id));
        if (piece === null) return;
        if ("status" in piece) throw new ExportRefusal(piece.status, piece.message);
        if (piece.length > 0) yield piece;
      }
    } finally {
      await this.#read(() => this.#thread.call("endDownload", id));
    }
  }

  /** For a backup, with all that was known at the last tick. */
  copyTo(path: string): Promise<void> | undefined {
    if (!this.#isOpen) return undefined;
    return this.#guard(this.#write(false)).then(() => this.#thread.call("copyTo", path));
  }

  /** Call it once the broker has closed. */
  async close(): Promise<void> {
    await this.#work;
    if (this.#isOpen) {
      this.tick(this.#options.fleet.takeChanges());
      await this.#work;
      await this.#guard(this.#write(true));
      this.#isOpen = false;
      await this.#guard(this.#thread.call("close"));
    }
    await this.#thread.stop();
  }

  async #open(): Promise<void> {
    const opened = await this.#thread.call("open", this.#path);
    if (typeof opened === "string") return this.#enter(opened);
    const { fleet, clock } = this.#options;
    // As of the era's start, which is where the gap in the record ends.
    const { fromMs, toMs } = this.#noteEra();
    fleet.restore(opened, { timeMs: fromMs, monotonicMs: clock.monotonicMs() - (toMs - fromMs) });
    await this.#handOverReports();
    // From here a reader is served, but only after the check, which reserves those events' positions.
    this.#isOpen = true;
    this.#enter("ok");
    // It reads the whole file, so the start does not wait for it. The first write does.
    this.#checked = this.#guard(this.#thread.call("check"));
  }

  async #catchUp(): Promise<void> {
    // What arrives meanwhile waits for the next tick, or a flood would put off the write for ever.
    const { eras, sampleIds, samples, events, removedIds } = this.#queued;
    const lengths = [sampleIds.length, events.length, removedIds.length, this.#changedRows.size];
    for (let left = Math.max(1, ...lengths); left > 0; left -= HANDED_MAX) {
      this.#noteEra();
      const news: News = {
        eras: [...eras.splice(0, eras.length - 1), ...eras],
        sampleIds: sampleIds.splice(0, HANDED_MAX),
        samples: samples.splice(0, HANDED_MAX * NEWS_SAMPLE_WIDTH),
        events: events.splice(0, HANDED_MAX),
        removedIds: removedIds.splice(0, HANDED_MAX),
        rows: this.#takeRows(),
      };
      const droppedCount = await this.#thread.call("take", news);
      this.counts.dropped += droppedCount;
    }
    const wantsWrite = this.#isOpen && (await this.#handOverReports()) && this.state === "ok";
    const { writePeriodMs = WRITE_PERIOD_MS } = this.#options;
    if (!wantsWrite && performance.now() - this.#writtenMs < writePeriodMs) return;
    this.#writtenMs = performance.now();
    await (this.#isOpen ? this.#write(false) : this.#open());
  }

  /** True if the worker now holds so many that it wants to write them. */
  async #handOverReports(): Promise<boolean> {
    const inbox = this.#options.eventInbox;
    const reports = inbox.empty();
    for (let first = 0; ; first += HANDED_MAX) {
      const piece = reports.slice(first, first + HANDED_MAX);
      const taken = await this.#thread.call("takeReports", piece, this.nowMs());
      for (const outcome of taken.outcomes) inbox.counts[outcome] += 1;
      [inbox.end, inbox.evicted] = [taken.end, taken.evicted];
      if (first + HANDED_MAX >= reports.length) return taken.wantsWrite;
    }
  }

  async #read<Answer>(ask: () => Promise<Answer>): Promise<Answer | QueryRefusal> {
    const isReadable = this.#isOpen && this.state !== "damaged";
    const answer = isReadable ? await this.#guard(ask()) : undefined;
    return answer === undefined ? { status: 503, message: TROUBLES[this.state] } : answer;
  }

  #takeRows(): NodeRow[] {
    const rows: NodeRow[] = [];
    for (const row of this.#changedRows) {
      this.#changedRows.delete(row);
      const isKnown = this.#options.fleet.row(row.id) === row;
      if (isKnown && rows.push(row) === HANDED_MAX) break;
    }
    return rows;
  }

  async #write(isLast: boolean): Promise<void> {
    await this.#checked;
    if (this.state === "damaged") return;
    const cause = await this.#thread.call("write", this.nowMs(), isLast);
    this.#enter(cause === undefined ? "ok" : "full", cause);
    // At each doubling, so that a board that always asks too often does not fill the log.
    const dropped = this.counts.dropped + this.#options.eventInbox.counts.dropped;
    if (dropped <= 2 * this.#loggedDropCount) return;
    this.#loggedDropCount = dropped;
    this.#options.log.warn({ dropped }, "The history had no room for some samples or events");
  }

  /** The last of the queued eras is the present one, and stays there. */
  #noteEra(): EraSpan {
    // The time first, since reading it may begin an era.
    const atMs = this.nowMs();
    const { era } = this.#options.clock;
    const span = this.#queued.eras.at(-1);
    if (span?.era === era) return Object.assign(span, { toMs: atMs });
    const begun = { era, fromMs: atMs, toMs: atMs };
    this.#queued.eras.push(begun);
    this.addEvent(GATEWAY_ID, { atMs, kind: "era", era });
    return begun;
  }

  #hasRoom(queue: unknown[]): boolean {
    const hasRoom = this.state !== "damaged" && queue.length < QUEUED_MAX;
    if (!hasRoom) this.counts.dropped += 1;
    return hasRoom;
  }

  /** After a failure that it does not understand, it writes no more. */
  #guard<Result>(work: Promise<Result>): Promise<Result | undefined> {
    return work.catch((error: Error) => void this.#enter("damaged", error.message));
  }

  #enter(state: FileState, cause?: string): void {
    if (state === this.state || this.state === "damaged") return;
    this.state = state;
    const level = state === "ok" ? "info" : "error";
    this.#options.log[level]({ path: this.#path, cause }, TROUBLES[state]);
  }
}
