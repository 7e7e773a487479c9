/** The history file, and what is waiting to be written to it. Queries see both. */
import type { NodeRow } from "../services/fleet/node-row.js";
import type { TimelineEvent } from "../services/fleet/timeline.js";
import type { Obstacle } from "../sqlite/file-state.js";
import { OwnedFile } from "../sqlite/owned-file.js";
import { EVENTS_SCHEMA, EventLog, GATEWAY_ID, STORED_EVENTS_MAX } from "./event-log.js";
import { BOARDS_SCHEMA, KnownBoards, UPDATES_PER_WRITE_MAX } from "./known-boards.js";
import { SERIES_SCHEMA, Series, TIER_BYTES_MAX } from "./series.js";
import { recordsOf, SAMPLE_WIDTH, Summary } from "./summary.js";
import type { BoardHistory, HistoryRange } from "./types.js";
import { Waiting } from "./waiting.js";

/** What the gateway has seen since it last said. `samples` is flat, and parallel to `sampleIds`. */
export interface News {
  sampleIds: string[];
  samples: number[];
  events: [id: string, event: TimelineEvent][];
  rows: NodeRow[];
  removedIds: string[];
}

const PAGE_BYTES = 8192;
/** The tiers and the events stay well under it. It makes the stated bound SQLite's own. */
const FILE_BYTES_MAX = 2 * 1024 ** 3;
const TIMELINE_EVENTS_MAX = 1000;

export class HistoryStore {
  readonly #file = new OwnedFile({
    format: 1,
    schema: SERIES_SCHEMA + EVENTS_SCHEMA + BOARDS_SCHEMA,
    pragmas: `PRAGMA page_size = ${PAGE_BYTES}; PRAGMA max_page_count = ${FILE_BYTES_MAX / PAGE_BYTES}`,
  });
  readonly #series: Series;
  readonly #events: EventLog;
  readonly #boards = new KnownBoards(this.#file);
  /** Ninety samples are the most whose row needs no overflow page. */
  readonly #samples = new Waiting<number>(90 * SAMPLE_WIDTH, 200_000 * SAMPLE_WIDTH);
  readonly #newEvents = new Waiting<TimelineEvent>(60, 100_000);

  constructor(tierBytesMax = TIER_BYTES_MAX, eventsMax = STORED_EVENTS_MAX) {
    this.#series = new Series(this.#file, tierBytesMax);
    this.#events = new EventLog(this.#file, eventsMax);
  }

  /** Gives the known boards. Throws if the file is damaged or of another format. */
  open(path: string): NodeRow[] | Obstacle {
    return this.#file.open(path, () => this.#boards.load());
  }

  checkIntegrity(): void {
    this.#file.checkIntegrity();
  }

  /** Touches no disk. Returns how many samples and events found no room. */
  take({ sampleIds, samples, events, rows, removedIds }: News): number {
    let droppedCount = 0;
    let index = 0;
    for (const sample of recordsOf(samples, SAMPLE_WIDTH)) {
      if (!this.#samples.add(sampleIds[index++], sample)) droppedCount++;
    }
    for (const [id, event] of events) if (!this.#newEvents.add(id, [event])) droppedCount++;
    for (const id of removedIds) this.#boards.forget(id);
    for (const row of rows) this.#boards.note(row);
    return droppedCount;
  }

  /** If it throws, the file is as it was and everything still waits. */
  write(nowMs: number, isLast = false): void {
    let confirm = (): void => {};
    this.#file.transact(() => {
      this.#series.append(this.#samples.byId, nowMs);
      this.#events.append(this.#newEvents.byId);
      confirm = this.#boards.save(isLast ? Infinity : UPDATES_PER_WRITE_MAX);
    });
    confirm();
    this.#samples.clear();
    this.#newEvents.clear();
  }

  close(): void {
    this.#file.close();
  }

  /** In no order. A `stepMs` of 0 gives the finest that is kept. */
  *records(range: HistoryRange, stepMs: number): Generator<Summary> {
    yield* this.#series.read(range, stepMs);
    for (const sample of recordsOf(this.#samples.of(range.id), SAMPLE_WIDTH)) {
      if (sample[0] >= range.fromMs && sample[0] <= range.toMs) yield Summary.ofSample(sample);
    }
  }

  history(range: HistoryRange, pointsMax: number): BoardHistory {
    const { fromMs, toMs } = range;
    const stepMs = Math.ceil((toMs - fromMs) / pointsMax);
    const steps: Summary[] = [];
    const whole = new Summary(0);
    for (const record of this.records(range, stepMs)) {
      // A roll-up that overlaps an end of the range may have its mean time outside it.
      record.values[0] = Math.min(Math.max(record.atMs, fromMs), toMs);
      const index = Math.min(Math.floor((record.atMs - fromMs) / stepMs), pointsMax - 1);
      (steps[index] ??= new Summary(stepMs)).add(record);
      whole.add(record);
    }
    const points = steps.flatMap((step) => step.toPoint());
    return { ...range, stepMs, points, roundTrips: whole.toBins(), ...this.#timeline(range) };
  }

  #timeline({
    id,
    fromMs,
    toMs,
  }: HistoryRange): Pick<BoardHistory, "conditionAtStart" | "timeline" | "omittedEvents"> {
    const waiting = [...this.#newEvents.of(GATEWAY_ID), ...this.#newEvents.of(id)];
    const inRange = waiting.filter(({ atMs }) => atMs >= fromMs && atMs <= toMs);
    const [stored, storedCount] = this.#events.read(id, fromMs, toMs, TIMELINE_EVENTS_MAX);
    const timeline = [...stored, ...inRange].sort(byTime).slice(-TIMELINE_EVENTS_MAX);
    const before = [...this.#events.lastConditionBefore(id, fromMs), ...waiting]
      .filter((event) => event.kind === "condition")
      .sort(byTime)
      .findLast(({ atMs }) => atMs < fromMs);
    return {
      conditionAtStart: before?.condition ?? null,
      timeline,
      omittedEvents: storedCount + inRange.length - timeline.length,
    };
  }
}

export function byTime(one: { atMs: number }, other: { atMs: number }): number {
  return one.atMs - other.atMs;
}
