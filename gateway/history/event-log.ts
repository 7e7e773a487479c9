/**
 * The newest timeline events. They are keyed by block and then board: a write touches only the
 * newest block's pages, and a board's timeline costs one look into each block.
 */
import type { TimelineEvent } from "../services/fleet/timeline.js";
import type { OwnedFile } from "../sqlite/owned-file.js";
import { sealJson, unsealJson } from "./checked.js";

/** Stands for the gateway itself, since no board has an empty id. */
export const GATEWAY_ID = "";
export const STORED_EVENTS_MAX = 1_000_000;
const BLOCK_COUNT = 500;

export const EVENTS_SCHEMA = `
  CREATE TABLE events (block INTEGER, id TEXT, position INTEGER, at_ms REAL NOT NULL,
    is_condition INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (block, id, position))
    WITHOUT ROWID;`;

const OF_BOARD = `
  FROM (WITH RECURSIVE blocks (each) AS (SELECT min(block) FROM events UNION ALL
    SELECT each + 1 FROM blocks WHERE each < (SELECT max(block) FROM events)) SELECT each FROM blocks)
  CROSS JOIN events ON block = each AND id IN (?, '${GATEWAY_ID}')`;
const NEWEST_FIRST = "ORDER BY at_ms DESC, position DESC";

export class EventLog {
  readonly #file: OwnedFile;
  readonly #blockEvents: number;

  constructor(file: OwnedFile, eventsMax: number) {
    this.#file = file;
    this.#blockEvents = Math.ceil(eventsMax / BLOCK_COUNT);
  }

  /** Call it in a transaction. */
  append(eventsById: Map<string, TimelineEvent[]>): void {
    const [[last]] = this.#file.select<[number | null]>(
      "SELECT max(position) FROM events WHERE block = (SELECT max(block) FROM events)",
    );
    let position = last ?? -1;
    const block = (): number => Math.floor(position / this.#blockEvents);
    const insert = this.#file.prepare("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)");
    for (const [id, events] of eventsById) {
      for (const { atMs, ...rest } of events) {
        position += 1;
        insert.run(block(), id, position, atMs, Number(rest.kind === "condition"), sealJson(rest));
      }
    }
    this.#file.prepare("DELETE FROM events WHERE block <= ?").run([block() - BLOCK_COUNT]);
  }

  /** The newest `limit` of a board's and the gateway's, oldest first, and how many there are. */
  read(id: string, fromMs: number, toMs: number, limit: number): [TimelineEvent[], number] {
    const rows = this.#file.select<[number, Buffer, number]>(
      `SELECT at_ms, data, count(*) OVER () ${OF_BOARD}
       WHERE at_ms BETWEEN ? AND ? ${NEWEST_FIRST} LIMIT ?`,
      ...[id, fromMs, toMs, limit],
    );
    return [rows.map(toEvent).reverse(), rows.at(0)?.[2] ?? 0];
  }

  lastConditionBefore(id: string, timeMs: number): TimelineEvent[] {
    const sql = `SELECT at_ms, data ${OF_BOARD} WHERE at_ms < ? AND is_condition ${NEWEST_FIRST} LIMIT 1`;
    return this.#file.select<[number, Buffer]>(sql, id, timeMs).map(toEvent);
  }
}

function toEvent([atMs, data]: [number, Buffer, ...unknown[]]): TimelineEvent {
  return { ...unsealJson<TimelineEvent>(data), atMs };
}
