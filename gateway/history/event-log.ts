/**
 * The newest timeline events. They are keyed by block and then board: a write touches only the
 * newest block's pages, and a board's timeline costs one look into each block.
 */
import type { OwnedFile } from "../sqlite/owned-file.js";
import { sealJson, unsealJson } from "../sqlite/checked.js";
import type { HistoryEvent, Pass } from "./types.js";

/** Stands for the gateway itself, since no board has an empty id. */
export const GATEWAY_ID = "";
export const STORED_EVENTS_MAX = 1_000_000;
const BLOCK_COUNT = 500;

export const EVENTS_SCHEMA = `
  CREATE TABLE events (block INTEGER, id TEXT, position INTEGER, at_ms REAL NOT NULL,
    is_condition INTEGER NOT NULL, data BLOB NOT NULL, pass INTEGER NOT NULL,
    PRIMARY KEY (block, id, position)) WITHOUT ROWID;`;

const OF_BOARD = `
  FROM (WITH RECURSIVE blocks (each) AS (SELECT min(block) FROM events UNION ALL
    SELECT each + 1 FROM blocks WHERE each < (SELECT max(block) FROM events)) SELECT each FROM blocks)
  CROSS JOIN events ON block = each AND id IN (?, '${GATEWAY_ID}')`;
const NEWEST_FIRST = "ORDER BY pass DESC, at_ms DESC, position DESC";

export class EventLog {
  readonly #file: OwnedFile;
  readonly #blockEvents: number;

  constructor(file: OwnedFile, eventsMax: number) {
    this.#file = file;
    this.#blockEvents = Math.ceil(eventsMax / BLOCK_COUNT);
  }

  /** Call it in a transaction. */
  append(eventsById: [string, HistoryEvent[]][]): void {
    const [[last]] = this.#file.select<[number | null]>(
      "SELECT max(position) FROM events WHERE block = (SELECT max(block) FROM events)",
    );
    let position = last ?? -1;
    const block = (): number => Math.floor(position / this.#blockEvents);
    const insert = this.#file.prepare("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)");
    for (const [id, events] of eventsById) {
      for (const { atMs, pass, ...rest } of events) {
        position += 1;
        const isCondition = Number(rest.kind === "condition");
        insert.run(block(), id, position, atMs, isCondition, sealJson(rest), pass);
      }
    }
    this.#file.prepare("DELETE FROM events WHERE block <= ?").run([block() - BLOCK_COUNT]);
  }

  /**
   * The newest `limit` of a board's and the gateway's, oldest first, and how many there are. Each of
   * `parts` is a pass, and the times of it that are wanted.
   */
  read(id: string, parts: Pass[], limit: number): [HistoryEvent[], number] {
    const rows = this.#file.select<[...EventRow, number]>(
      `SELECT pass, at_ms, data, count(*) OVER () ${OF_BOARD} WHERE EXISTS (SELECT 1 FROM json_each(?)
         WHERE pass = value ->> 'pass' AND at_ms BETWEEN value ->> 'fromMs' AND value ->> 'toMs')
       ${NEWEST_FIRST} LIMIT ?`,
      ...[id, JSON.stringify(parts), limit],
    );
    return [rows.map(toEvent).reverse(), rows.at(0)?.[3] ?? 0];
  }

  lastConditionBefore(id: string, pass: number, timeMs: number): HistoryEvent[] {
    const sql = `SELECT pass, at_ms, data ${OF_BOARD}
      WHERE (pass, at_ms) < (?, ?) AND is_condition ${NEWEST_FIRST} LIMIT 1`;
    return this.#file.select<EventRow>(sql, id, pass, timeMs).map(toEvent);
  }
}

type EventRow = [pass: number, atMs: number, data: Buffer];

function toEvent([pass, atMs, data]: [...EventRow, ...unknown[]]): HistoryEvent {
  return { ...unsealJson<HistoryEvent>(data), atMs, pass };
}
