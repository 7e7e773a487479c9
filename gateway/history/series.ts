/**
 * Samples and their roll-ups. A batch is what one write added, with a row for each board. Rows are
 * keyed by batch and then board, so a write appends and retention frees whole pages: an index by
 * board would rewrite a page for each board at every write, and wear out an SD card.
 *
 * A batch lies within one pass, and so does the roll-up of it.
 *
 * Retention goes by bytes, in order of writing. It never reads a clock, so no step can set it off.
 */
import type { OwnedFile } from "../sqlite/owned-file.js";
import { seal, unseal } from "../sqlite/checked.js";
import {
  pack,
  recordsOf,
  SAMPLE_WIDTH,
  SUMMARY_WIDTH,
  Summary,
  unpack,
  unpackEarlySamples,
  unpackEarlySummary,
} from "./summary.js";
import type { HistoryRange } from "./types.js";

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const MEBIBYTE = 1024 * 1024;

/** By tier: what one record stands for, and the period within which each batch lies. */
const SPANS_MS = [0, HOUR_MS, DAY_MS];
const PERIODS_MS = [HOUR_MS, HOUR_MS, DAY_MS];
const TOP_TIER = 2;
export const TIER_BYTES_MAX = [256 * MEBIBYTE, 256 * MEBIBYTE, 768 * MEBIBYTE];

/** What SQLite adds to a row, and to a batch with its indexes. */
const ROW_OVERHEAD_BYTES = 12;
const BATCH_OVERHEAD_BYTES = 100;
/** A sample is known one request late, and then waits for a write. */
const STRAGGLER_MS = 300_000;

/** `parent` is the batch of the next tier that has summed this one up. An early one has no error bounds. */
export const SERIES_SCHEMA = `
  CREATE TABLE batches (batch INTEGER PRIMARY KEY AUTOINCREMENT, tier INTEGER NOT NULL,
    start_ms INTEGER NOT NULL, bytes INTEGER NOT NULL, parent INTEGER, pass INTEGER NOT NULL,
    is_early INTEGER NOT NULL);
  CREATE INDEX batches_by_time ON batches (tier, start_ms, bytes);
  CREATE INDEX batches_by_parent ON batches (parent);
  CREATE TABLE series (batch INTEGER, id TEXT, data BLOB NOT NULL, PRIMARY KEY (batch, id))
    WITHOUT ROWID;`;

/** A period of one pass. */
interface Period {
  pass: number;
  startMs: number;
}

export class Series {
  readonly #file: OwnedFile;
  readonly #tierBytesMax: number[];

  constructor(file: OwnedFile, tierBytesMax: number[]) {
    this.#file = file;
    this.#tierBytesMax = tierBytesMax;
  }

  /** Call it in a transaction. It also rolls up what has ended, and drops what no longer fits. */
  append(
    samples: Iterable<[id: string, pass: number, sample: number[]]>,
    currentPass: number,
    nowMs: number,
  ): void {
    const batches = new Map<string, [Period, Map<string, number[]>]>();
    for (const [id, pass, sample] of samples) {
      const startMs = startOf(sample[0], HOUR_MS);
      const key = `${pass} ${startMs}`;
      const batch = batches.get(key)?.[1] ?? new Map<string, number[]>();
      const values = batch.get(id) ?? [];
      values.push(...sample);
      batches.set(key, [{ pass, startMs }, batch.set(id, values)]);
    }
    for (const [period, batch] of batches.values()) this.#insert(0, period, batch);
    for (let tier = 0; tier < TOP_TIER; tier++) this.#rollUpEnded(tier, currentPass, nowMs);
    for (let tier = 0; tier <= TOP_TIER; tier++) this.#trim(tier);
  }

  /** Each sample of the range once, in records no coarser than `stepMs` where those are still kept. */
  *read({ id, fromMs, toMs }: HistoryRange, stepMs: number): Generator<Summary> {
    const wantedTier = SPANS_MS.findLastIndex((spanMs) => spanMs <= stepMs);
    for (let tier = 0; tier <= TOP_TIER; tier++) {
      const isNotSummedUp = "parent IS NULL";
      const isAllThatIsLeft = "NOT EXISTS (SELECT 1 FROM batches WHERE parent = chosen.batch)";
      const filter =
        tier === wantedTier ? "1" : tier < wantedTier ? isNotSummedUp : isAllThatIsLeft;
      const rows = this.#file.select<[number, number, number, Buffer]>(
        `SELECT pass, start_ms, is_early, data FROM batches AS chosen INDEXED BY batches_by_time
         CROSS JOIN series ON series.batch = chosen.batch AND id = ?
         WHERE tier = ? AND start_ms > ? AND start_ms <= ? AND ${filter}`,
        ...[id, tier, fromMs - PERIODS_MS[tier], toMs],
      );
      for (const [pass, startMs, isEarly, data] of rows) {
        for (const record of decode(tier, { pass, startMs }, isEarly, data)) {
          if (tier > 0 || (record.atMs >= fromMs && record.atMs <= toMs)) yield record;
        }
      }
    }
  }

  #insert(tier: number, { pass, startMs }: Period, valuesById: Map<string, number[]>): number {
    const width = tier === 0 ? SAMPLE_WIDTH : SUMMARY_WIDTH;
    // In the key's order, so that pages fill.
    const rows = [...valuesById.keys()]
      .sort()
      .map((id) => ({ id, data: seal(pack(valuesById.get(id) ?? [], width, startMs)) }));
    const bytes = rows.reduce(
      (sum, { id, data }) => sum + id.length + data.length + ROW_OVERHEAD_BYTES,
      BATCH_OVERHEAD_BYTES,
    );
    const added = this.#file.prepare(
      "INSERT INTO batches (tier, pass, start_ms, bytes, is_early) VALUES (?, ?, ?, ?, 0)",
    );
    const batch = Number(added.run(tier, pass, startMs, bytes).lastInsertRowid);
    const insert = this.#file.prepare("INSERT INTO series VALUES (?, ?, ?)");
    for (const { id, data } of rows) insert.run(batch, id, data);
    return batch;
  }

  /** A period also ends with its pass. */
  #rollUpEnded(tier: number, currentPass: number, nowMs: number): void {
    const periodMs = PERIODS_MS[tier + 1];
    const periods = this.#file.select<[number, number]>(
      `SELECT DISTINCT pass, start_ms - (start_ms % ?1 + ?1) % ?1 FROM batches INDEXED BY batches_by_parent
       WHERE parent IS NULL AND tier = ?2`,
      ...[periodMs, tier],
    );
    for (const [pass, startMs] of periods) {
      const hasEnded = pass < currentPass || nowMs > startMs + periodMs + STRAGGLER_MS;
      if (hasEnded) this.#rollUp(tier, { pass, startMs });
    }
  }

  #rollUp(tier: number, { pass, startMs }: Period): void {
    const spanMs = SPANS_MS[tier + 1];
    const children = this.#file.select<[number, number, number]>(
      `SELECT batch, start_ms, is_early FROM batches
       WHERE parent IS NULL AND tier = ? AND pass = ? AND start_ms >= ? AND start_ms < ?`,
      ...[tier, pass, startMs, startMs + spanMs],
    );
    const summaries = new Map<string, Summary>();
    const rowsOf = this.#file.prepare("SELECT CAST(id AS BLOB), data FROM series WHERE batch = ?");
    for (const [batch, batchStartMs, isEarly] of children) {
      for (const [idBytes, data] of rowsOf.raw().all([batch]) as [Buffer, Buffer][]) {
        const id = String(idBytes);
        const summary = summaries.get(id) ?? new Summary(pass, spanMs);
        for (const record of decode(tier, { pass, startMs: batchStartMs }, isEarly, data))
          summary.add(record);
        summaries.set(id, summary);
      }
    }
    const valuesById = new Map([...summaries].map(([id, { values }]) => [id, values]));
    const parent = this.#insert(tier + 1, { pass, startMs }, valuesById);
    const adopt = this.#file.prepare("UPDATE batches SET parent = ? WHERE batch = ?");
    for (const [batch] of children) adopt.run(parent, batch);
  }

  /** A parent's children go together, so that it can stand in for exactly them. */
  #trim(tier: number): void {
    for (;;) {
      const [[bytes, oldest]] = this.#file.select<[number, number]>(
        "SELECT total(bytes), min(batch) FROM batches WHERE tier = ?",
        tier,
      );
      if (bytes <= this.#tierBytesMax[tier]) return;
      const [[pass, startMs, parent]] = this.#file.select<[number, number, number | null]>(
        "SELECT pass, start_ms, parent FROM batches WHERE batch = ?",
        oldest,
      );
      if (tier === TOP_TIER) this.#remove(oldest);
      else if (parent === null) this.#rollUp(tier, parentPeriod(tier, pass, startMs));
      else this.#removeChildren(parent);
    }
  }

  #remove(batch: number): void {
    this.#removeChildren(batch);
    this.#file.prepare("DELETE FROM series WHERE batch = ?").run([batch]);
    this.#file.prepare("DELETE FROM batches WHERE batch = ?").run([batch]);
  }

  #removeChildren(parent: number): void {
    const sql = "SELECT batch FROM batches WHERE parent = ?";
    for (const [child] of this.#file.select<[number]>(sql, parent)) this.#remove(child);
  }
}

function decode(tier: number, { pass, startMs }: Period, isEarly: number, data: Buffer): Summary[] {
  const bytes = unseal(data);
  if (tier > 0) {
    const values = isEarly
      ? unpackEarlySummary(bytes, startMs)
      : unpack(bytes, SUMMARY_WIDTH, startMs);
    return [new Summary(pass, SPANS_MS[tier], values)];
  }
  const samples = isEarly
    ? unpackEarlySamples(bytes, startMs)
    : unpack(bytes, SAMPLE_WIDTH, startMs);
  return Array.from(recordsOf(samples, SAMPLE_WIDTH), (each) => Summary.ofSample(pass, each));
}

function parentPeriod(tier: number, pass: number, startMs: number): Period {
  return { pass, startMs: startOf(startMs, PERIODS_MS[tier + 1]) };
}

function startOf(timeMs: number, periodMs: number): number {
  return Math.floor(timeMs / periodMs) * periodMs;
}
