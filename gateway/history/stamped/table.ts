/**
 * The rows of stamped events. New ones wait in `arrived`, a twin of the table that SQLite keeps in
 * memory, so the disk is written once a minute and the same SQL reads both.
 */
import type { Statement } from "libsql";
import { ownCountOf, type StoredEvent } from "../../services/events/event.js";
import type { OwnedFile } from "../../sqlite/owned-file.js";
import { unsealJson } from "../../sqlite/checked.js";

/** `is_turn` marks an event that has forgotten something of the one before, or the next of it. */
const tableNamed = (schema: string, name: string): string => `
  CREATE TABLE IF NOT EXISTS ${schema}.${name} (position INTEGER PRIMARY KEY, line TEXT NOT NULL,
    count INTEGER NOT NULL, lamport INTEGER NOT NULL, at_ms REAL NOT NULL, is_turn INTEGER NOT NULL,
    bytes INTEGER NOT NULL, folded_label TEXT, data BLOB NOT NULL);
  CREATE UNIQUE INDEX IF NOT EXISTS ${schema}.${name}_by_line ON ${name} (line, count);
  CREATE INDEX IF NOT EXISTS ${schema}.${name}_turns ON ${name} (line, count, lamport) WHERE is_turn;
  CREATE INDEX IF NOT EXISTS ${schema}.${name}_by_time ON ${name} (at_ms);`;

export const STAMPED_SCHEMA = `${tableNamed("main", "stamped")}
  CREATE TABLE stamped_lines (line TEXT PRIMARY KEY, first INTEGER NOT NULL, bytes INTEGER NOT NULL)
    WITHOUT ROWID;
  CREATE TABLE stamped_store (id BLOB NOT NULL, next_position INTEGER NOT NULL);
  INSERT INTO stamped_store VALUES (randomblob(8), 0);`;

type Value = string | number | Buffer | null;

export class StampedTable {
  readonly #file: OwnedFile;
  readonly #statements = new Map<string, Statement>();

  constructor(file: OwnedFile) {
    this.#file = file;
  }

  open(): void {
    this.close();
    this.#file.execute(tableNamed("temp", "arrived"));
  }

  close(): void {
    this.#statements.clear();
  }

  run(sql: string, ...values: Value[]): number {
    return this.#prepared(sql).run(values).changes;
  }

  rows<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#prepared(sql).raw().all(values) as Row[];
  }

  /** From both tables. `order` may name `position`, `count` and `at_ms`. */
  events(where: string, values: Value[], order: string, limit: number): StoredEvent[] {
    const from = (name: string): string =>
      `SELECT data, position, count, at_ms FROM ${name} WHERE ${where}`;
    const sql = `${from("stamped")} UNION ALL ${from("arrived")} ORDER BY ${order} LIMIT ?`;
    return this.rows<[Buffer]>(sql, ...values, ...values, limit).map(([data]) => unsealJson(data));
  }

  lastUpTo(line: string, count: number): StoredEvent | undefined {
    return this.events("line = ? AND count <= ?", [line, count], "count DESC", 1).at(0);
  }

  firstAfter(line: string, count: number): StoredEvent | undefined {
    return this.events("line = ? AND count > ?", [line, count], "count", 1).at(0);
  }

  /** Each turn and the event before it, so both sides of every place where something was forgotten. */
  forgotten(line: string, after: number, upTo: number, afterLamport: number): StoredEvent[] {
    const where = "is_turn AND line = ? AND count > ? AND count <= ? AND lamport > ?";
    return this.events(where, [line, after, upTo, afterLamport], "count", -1).flatMap((turn) => [
      this.lastUpTo(line, ownCountOf(turn) - 1) ?? turn,
      turn,
    ]);
  }

  #prepared(sql: string): Statement {
    const statement = this.#statements.get(sql) ?? this.#file.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}
