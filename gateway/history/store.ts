/** The history file, and what is waiting to be written to it. Queries see both. */
import type { NodeRow } from "../services/fleet/node-row.js";
import {
  NOT_RECORDED,
  type PastCondition,
  type TimelineEvent,
} from "../services/fleet/timeline.js";
import type { Obstacle } from "../sqlite/file-state.js";
import { OwnedFile } from "../sqlite/owned-file.js";
import { type Timeline, unrecordedIn, withGaps } from "./conditions.js";
import { EVENTS_SCHEMA, EventLog, GATEWAY_ID, STORED_EVENTS_MAX } from "./event-log.js";
import { BOARDS_SCHEMA, KnownBoards, UPDATES_PER_WRITE_MAX } from "./known-boards.js";
import { type EraSpan, inOrderOfHappening, PASSES_SCHEMA, Passes } from "./passes.js";
import { SERIES_SCHEMA, Series, TIER_BYTES_MAX } from "./series.js";
import { STAMPED_BYTES_MAX } from "./stamped/retention.js";
import { StampedEvents } from "./stamped/stamped-events.js";
import { STAMPED_SCHEMA } from "./stamped/table.js";
import { recordsOf, SAMPLE_WIDTH, Summary } from "./summary.js";
import type { BoardHistory, HistoryEvent, HistoryRange, Pass } from "./types.js";
import { addPasses, markEarlyBatches } from "./upgrade.js";
import { Waiting } from "./waiting.js";

/** In news, a sample is followed by its era. */
export const NEWS_SAMPLE_WIDTH = SAMPLE_WIDTH + 1;

/** What the gateway has seen since it last said. `samples` is flat, and parallel to `sampleIds`. */
export interface News {
  eras: EraSpan[];
  sampleIds: string[];
  samples: number[];
  events: [id: string, event: TimelineEvent, era: number][];
  rows: NodeRow[];
  removedIds: string[];
}

/** When a board's news first found no room, and the last condition that was dropped since. */
interface Loss {
  atMs: number;
  pass: number;
  condition?: PastCondition;
}

const PAGE_BYTES = 8192;
/** The tiers and the events stay well under it. It makes the stated bound SQLite's own. */
const FILE_BYTES_MAX = 2 * 1024 ** 3;
const TIMELINE_EVENTS_MAX = 1000;
/**
 * Between two writes. A board whose app publishes repeats each exchange up to three times, so at an
 * interval of 100 ms it gives 2,400 samples a minute. A sleeper gives four events at each wake.
 */
export const BOARD_SAMPLES_MAX = 3000;
const BOARD_EVENTS_MAX = 600;

export class HistoryStore {
  readonly #file = new OwnedFile({
    format: 4,
    schema: SERIES_SCHEMA + EVENTS_SCHEMA + BOARDS_SCHEMA + PASSES_SCHEMA + STAMPED_SCHEMA,
    upgrades: { 1: addPasses, 2: (file) => file.execute(STAMPED_SCHEMA), 3: markEarlyBatches },
    pragmas: `PRAGMA page_size = ${PAGE_BYTES}; PRAGMA temp_store = MEMORY;
      PRAGMA max_page_count = ${FILE_BYTES_MAX / PAGE_BYTES}`,
  });
  readonly stamped: StampedEvents;
  readonly #series: Series;
  readonly #events: EventLog;
  readonly #boards = new KnownBoards(this.#file);
  readonly #passes = new Passes(this.#file);
  readonly #samples = new Waiting<number>(
    BOARD_SAMPLES_MAX * NEWS_SAMPLE_WIDTH,
    200_000 * NEWS_SAMPLE_WIDTH,
  );
  readonly #newEvents = new Waiting<[event: TimelineEvent, era: number]>(BOARD_EVENTS_MAX, 100_000);
  readonly #losses = new Map<string, Loss>();
  /** The last write failed. Otherwise a sample finds no room only if its board floods. */
  #isHeldUp = false;

  constructor(
    tierBytesMax = TIER_BYTES_MAX,
    eventsMax = STORED_EVENTS_MAX,
    stampedBytesMax = STAMPED_BYTES_MAX,
  ) {
    this.stamped = new StampedEvents(this.#file, stampedBytesMax);
    this.#series = new Series(this.#file, tierBytesMax);
    this.#events = new EventLog(this.#file, eventsMax);
  }

  /** So much waits that the next write should not. */
  get wantsWrite(): boolean {
    return this.#samples.isHalfFull || this.#newEvents.isHalfFull || this.stamped.wantsWrite;
  }

  /** Gives the known boards. Throws if the file is damaged or of another format. */
  open(path: string): NodeRow[] | Obstacle {
    return this.#file.open(path, () => {
      this.#passes.load();
      this.stamped.load();
      return this.#boards.load();
    });
  }

  checkIntegrity(): void {
    this.#file.checkIntegrity();
  }

  /** Touches no disk. Returns how many samples and events found no room. */
  take({ eras, sampleIds, samples, events, rows, removedIds }: News): number {
    for (const span of eras) this.#passes.note(span);
    let droppedCount = 0;
    let index = 0;
    for (const sample of recordsOf(samples, NEWS_SAMPLE_WIDTH)) {
      const id = sampleIds[index++];
      if (this.#samples.add(id, sample)) continue;
      droppedCount++;
      if (this.#isHeldUp) this.#noteLoss(id, sample[0], sample[SAMPLE_WIDTH]);
    }
    for (const [id, event, era] of events) {
      if (!this.#losses.has(id) && this.#newEvents.add(id, [[event, era]])) continue;
      droppedCount++;
      if (id === GATEWAY_ID) continue;
      const loss = this.#noteLoss(id, event.atMs, era);
      if (event.kind === "condition") loss.condition = event.condition;
    }
    for (const id of removedIds) this.#boards.forget(id);
    for (const row of rows) this.#boards.note(row);
    return droppedCount;
  }

  /** If it throws, the file is as it was and everything still waits. */
  write(nowMs: number, isLast = false): void {
    let confirmations: (() => void)[] = [];
    const ids = new Set([...this.#newEvents.byId.keys(), ...this.#losses.keys()]);
    this.#isHeldUp = true;
    this.#file.transact(() => {
      this.#passes.save();
      this.#series.append(
        this.#waitingSamples(this.#samples.byId.keys()),
        this.#passes.current,
        nowMs,
      );
      this.#events.append(Array.from(ids, (id) => [id, this.#eventsToWrite(id, nowMs)]));
      confirmations = [
        this.#boards.save(isLast ? Infinity : UPDATES_PER_WRITE_MAX),
        this.stamped.save(isLast),
      ];
    });
    for (const confirm of confirmations) confirm();
    this.#samples.clear();
    this.#newEvents.clear();
    this.#losses.clear();
    this.#isHeldUp = false;
  }

  copyTo(path: string): void {
    this.#file.copyTo(path);
  }

  close(): void {
    this.stamped.close();
    this.#file.close();
  }

  /** In no order. A `stepMs` of 0 gives the finest that is kept. */
  *records(range: HistoryRange, stepMs: number): Generator<Summary> {
    const untilMsOf = this.#passes.cutsOf(range);
    for (const record of this.#series.read(range, stepMs)) {
      if (record.atMs < untilMsOf(record.pass)) yield record;
    }
    for (const [, pass, sample] of this.#waitingSamples([range.id])) {
      const [atMs] = sample;
      const isWanted = atMs >= range.fromMs && atMs <= range.toMs && atMs < untilMsOf(pass);
      if (isWanted) yield Summary.ofSample(pass, sample);
    }
  }

  history(range: HistoryRange, pointsMax: number, fits = false): BoardHistory {
    const { id, toMs, pass: lastPass = Infinity } = range;
    const fromMs = fits ? this.#firstSampleMs(range, pointsMax) : range.fromMs;
    const stepMs = Math.ceil((toMs - fromMs) / pointsMax);
    const steps = new Map<number, Summary>();
    const whole = new Summary(this.#passes.current, 0);
    for (const record of this.records(range, stepMs)) {
      // A roll-up that overlaps an end of the range may have its mean time outside it.
      record.values[0] = Math.min(Math.max(record.atMs, fromMs), toMs);
      const index = Math.min(Math.floor((record.atMs - fromMs) / stepMs), pointsMax - 1);
      const key = record.pass * pointsMax + index;
      steps.set(key, (steps.get(key) ?? new Summary(record.pass, stepMs)).add(record));
      whole.add(record);
    }
    const passes = this.#passes.within(range);
    const wanted = passes.filter(({ pass }) => pass <= lastPass);
    const { conditionAtStart, timeline, omittedEvents } = this.#timeline(
      range,
      TIMELINE_EVENTS_MAX,
    );
    return {
      ...{ id, fromMs: range.fromMs, toMs, stepMs, passes },
      pass: wanted.at(-1)?.pass ?? null,
      currentPass: this.#passes.current,
      points: Array.from(steps.values(), (step) => step.toPoint()).sort(inOrderOfHappening),
      roundTrips: whole.toBins(),
      ...{ conditionAtStart, timeline, omittedEvents },
    };
  }

  /** The times in the range of which the board's history has no record. */
  unrecorded(range: HistoryRange): Pass[] {
    const { start, ...timeline } = this.#timeline(range, Number.MAX_SAFE_INTEGER);
    const passes = this.#passes.within(range);
    const endMsOf = (wanted: number): number =>
      Math.min(range.toMs, passes.find(({ pass }) => pass === wanted)?.toMs ?? Infinity);
    return unrecordedIn(timeline, start, endMsOf);
  }

  /** Where the board's samples in the range begin. Each look is finer, until one gains little. */
  #firstSampleMs(range: HistoryRange, pointsMax: number): number {
    const { fromMs, toMs } = range;
    let firstMs = Infinity;
    for (const { atMs, spanMs } of this.records(range, (toMs - fromMs) / pointsMax)) {
      firstMs = Math.min(firstMs, atMs - spanMs);
    }
    if (firstMs >= toMs || firstMs <= fromMs) return fromMs;
    const isMuchShorter = toMs - firstMs < (toMs - fromMs) / 2;
    return isMuchShorter ? this.#firstSampleMs({ ...range, fromMs: firstMs }, pointsMax) : firstMs;
  }

  #timeline(
    range: HistoryRange,
    eventsMax: number,
  ): Timeline & { omittedEvents: number; start: { pass: number; atMs: number } } {
    const { id, fromMs, toMs, pass: lastPass = Infinity } = range;
    const untilMsOf = this.#passes.cutsOf(range);
    const parts = this.#passes
      .within(range)
      .map(({ pass }) => ({ pass, fromMs, toMs: Math.min(toMs, untilMsOf(pass)) }))
      .filter((part) => part.toMs >= fromMs);
    const waiting = [...this.#waitingEvents(GATEWAY_ID), ...this.#waitingEvents(id)];
    const inRange = waiting.filter(({ pass, atMs }) =>
      parts.some((part) => pass === part.pass && atMs >= fromMs && atMs <= part.toMs),
    );
    const [stored, storedCount] = this.#events.read(id, parts, eventsMax);
    const timeline = [...stored, ...inRange].sort(inOrderOfHappening).slice(-eventsMax);
    const omittedEvents = storedCount + inRange.length - timeline.length;
    const gaps = this.#passes
      .gaps(range)
      .filter((gap) => gap.pass <= lastPass && gap.fromMs < untilMsOf(gap.pass))
      .map((gap) => ({ ...gap, toMs: Math.min(gap.toMs, untilMsOf(gap.pass)) }));
    const pass = Math.min(
      parts.at(0)?.pass ?? this.#passes.lastBegunBy(fromMs),
      gaps.at(0)?.pass ?? Infinity,
    );
    const start = { pass, atMs: fromMs };
    const before = [...this.#events.lastConditionBefore(id, start.pass, fromMs), ...waiting]
      .filter((event) => event.kind === "condition")
      .sort(inOrderOfHappening)
      .findLast((event) => inOrderOfHappening(event, start) < 0);
    // It would seem to have lasted through all that is left out.
    const conditionAtStart = omittedEvents > 0 ? null : (before?.condition ?? null);
    return { ...withGaps({ conditionAtStart, timeline }, gaps, start, toMs), omittedEvents, start };
  }

  /** A board that has lost some news has no record from then until the next write. */
  #noteLoss(id: string, atMs: number, era: number): Loss {
    const loss = this.#losses.get(id) ?? { atMs, pass: this.#passes.of(era) };
    this.#losses.set(id, loss);
    return loss;
  }

  /** Once they are written, the record goes on, in the condition that the board has by then. */
  #eventsToWrite(id: string, nowMs: number): HistoryEvent[] {
    const events = this.#waitingEvents(id);
    const loss = this.#losses.get(id);
    if (loss === undefined) return events;
    const pass = this.#passes.current;
    const known = [
      ...this.#events.lastConditionBefore(id, pass, nowMs),
      ...this.#newEvents.of(id).map(([event]) => event),
    ];
    const condition =
      loss.condition ?? known.findLast((event) => event.kind === "condition")?.condition;
    return condition ? [...events, { atMs: nowMs, pass, kind: "condition", condition }] : events;
  }

  *#waitingSamples(ids: Iterable<string>): Generator<[id: string, pass: number, sample: number[]]> {
    for (const id of ids) {
      for (const sample of recordsOf(this.#samples.of(id), NEWS_SAMPLE_WIDTH)) {
        yield [id, this.#passes.of(sample[SAMPLE_WIDTH]), sample.slice(0, SAMPLE_WIDTH)];
      }
    }
  }

  #waitingEvents(id: string): HistoryEvent[] {
    const events = this.#newEvents
      .of(id)
      .map(([event, era]) => ({ ...event, pass: this.#passes.of(era) }));
    const loss = this.#losses.get(id);
    if (loss === undefined) return events;
    return [...events, { ...loss, kind: "condition", condition: NOT_RECORDED }];
  }
}
