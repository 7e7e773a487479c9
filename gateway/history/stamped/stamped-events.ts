/** The events that boards report: taking them in, saving them, and finding them again. */
import {
  type EventFilter,
  type EventSearch,
  type EventWindow,
  lineOf,
  ownCountOf,
  type StampedEvent,
  type StoredEvent,
} from "../../services/events/event.js";
import { FairRoom } from "../../services/events/fair-room.js";
import { breakBetween, type EventGraph, hasForgotten } from "../../services/events/graph.js";
import { type KnownLines, place } from "../../services/events/lives.js";
import { parseEvent } from "../../services/events/parse.js";
import type { EventInbox, Report } from "../../site/event-inbox.js";
import type { OwnedFile } from "../../sqlite/owned-file.js";
import { sealJson } from "../../sqlite/checked.js";
import { evict, ROW_OVERHEAD_BYTES, readLines } from "./retention.js";
import { StampedTable } from "./table.js";

export type Outcome = keyof EventInbox["counts"];

/** Only a disk that refuses writes lets so much wait, since far less brings the next write forward. */
const ARRIVED_BYTES_MAX = 64 * 1024 ** 2;
const WRITE_SOON_BYTES = ARRIVED_BYTES_MAX / 8;
/** A receipt's send is looked for among so many of its sender's newest. */
const NEWEST_COUNT = 16;
/**
 * More events than can wait. Until a clean stop the file's next position is this far ahead, since a
 * reader that follows would miss events which took the positions of those that a crash lost.
 */
const RESERVED_POSITIONS = 1_000_000;

export class StampedEvents {
  /** The position of the next event, and how many have made way in this run. */
  end = 0;
  evicted = 0;
  readonly #table: StampedTable;
  readonly #bytesMax: number;
  readonly #room = new FairRoom(ARRIVED_BYTES_MAX);
  readonly #livesByNode = new Map<string, string[]>();
  #storeId = "";
  #savedEnd = 0;
  #hasReserve = false;

  readonly graph: EventGraph = {
    lines: () => this.#linesOf(this.#livesByNode.keys()),
    lastUpTo: (line, count) => this.#table.lastUpTo(line, count),
    forgotten: (...range) => this.#table.forgotten(...range),
  };

  readonly #known: KnownLines = {
    livesOf: (node) => this.#livesByNode.get(node) ?? [],
    neighbours: (line, count) => {
      const last = this.#table.lastUpTo(line, Number.MAX_SAFE_INTEGER);
      if (last === undefined || ownCountOf(last) <= count) return [last, undefined];
      return [this.#table.lastUpTo(line, count), this.#table.firstAfter(line, count)];
    },
    newest: (line) => this.#table.events("line = ?", [line], "count DESC", NEWEST_COUNT),
  };

  constructor(file: OwnedFile, bytesMax: number) {
    this.#table = new StampedTable(file);
    this.#bytesMax = bytesMax;
  }

  get wantsWrite(): boolean {
    return this.#room.used > (this.#hasReserve ? WRITE_SOON_BYTES : 0);
  }

  load(): void {
    this.#table.open();
    const [[id, end]] = this.#table.rows<[Buffer, number]>("SELECT * FROM stamped_store");
    this.#storeId = id.toString("hex");
    this.end = end;
    this.#noteSaved(false);
  }

  close(): void {
    this.#table.close();
  }

  /** Takes the payload of `<prefix>/event/<sender>`. It writes nothing to the disk. */
  take([sender, payload]: Report, nowMs: number): Outcome {
    const event = parseEvent(sender, payload);
    if (event === undefined) return "malformed";
    const placing = place(event, this.#known, this.end);
    if (placing === undefined) return "duplicate";
    const { earliest = nowMs, latest = nowMs, life = "", lamport } = event.stamp;
    const atMs = (earliest + latest) / 2;
    const data = sealJson({ ...event, position: this.end, atMs } satisfies StoredEvent);
    const [line, label] = [lineOf(event.stamp), event.label && fold(event.label)];
    const bytes =
      data.length + 2 * line.length + Buffer.byteLength(label ?? "") + ROW_OVERHEAD_BYTES;
    if (!this.#room.claim(sender, bytes)) return "dropped";
    const { earlier, later } = placing;
    const isTurn =
      (earlier && hasForgotten(event, earlier)) || (later && hasForgotten(later, event));
    this.#table.run(
      "INSERT INTO arrived VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
      ...[this.end++, line, ownCountOf(event), lamport, atMs, isTurn ? 1 : 0, bytes, label, data],
    );
    if (!earlier && !later) this.#noteLife(sender, life);
    return "stored";
  }

  /** Call it before anyone reads what was taken. It writes once in a run. */
  reserve(): void {
    if (this.#hasReserve || this.end === this.#savedEnd) return;
    this.#saveNextPosition(this.end + RESERVED_POSITIONS);
    this.#hasReserve = true;
  }

  /** Call it in a transaction, and call what it returns once that has been committed. */
  save(isLast: boolean): () => void {
    if (this.end === this.#savedEnd && !(isLast && this.#hasReserve)) return () => {};
    const table = this.#table;
    table.run("INSERT INTO stamped SELECT * FROM arrived");
    table.run(`INSERT INTO stamped_lines SELECT line, min(position), sum(bytes) FROM arrived
      GROUP BY line ON CONFLICT DO UPDATE SET bytes = bytes + excluded.bytes`);
    table.run("DELETE FROM arrived");
    this.#saveNextPosition(this.end + (isLast ? 0 : RESERVED_POSITIONS));
    const evictedCount = evict(table, this.#bytesMax);
    return () => {
      this.evicted += evictedCount;
      this.#noteSaved(!isLast);
    };
  }

  at(position: number): StoredEvent | undefined {
    return this.#table.events("position = ?", [position], "position", 1).at(0);
  }

  /** Oldest first. */
  find(search: EventSearch): StoredEvent[] {
    const direction = search.take === "newest" ? " DESC" : "";
    const order = `${search.sort === "time" ? `at_ms${direction}, ` : ""}position${direction}`;
    const conditions = this.#conditionsOf(search);
    const where = ["true", ...conditions.map(([sql]) => sql)].join(" AND ");
    const values = conditions.map(([, value]) => value);
    const events = this.#table.events(where, values, order, search.limit);
    return search.take === "newest" ? events.reverse() : events;
  }

  window(search: EventSearch): Omit<EventWindow, "handovers"> {
    const events = this.find({ ...search, limit: search.limit + 1 });
    const hasMore = events.length > search.limit;
    if (hasMore) events.splice(search.take === "newest" ? 0 : -1, 1);
    this.#addBreaks(events);
    const { end } = this;
    const [oldest] = this.find({ sort: "arrival", take: "oldest", limit: 1 });
    const from = events.at(0)?.position ?? Math.min(search.from ?? end, end);
    const isCut = hasMore && search.take === "oldest";
    return {
      ...{ storeId: this.#storeId, oldest: oldest?.position ?? end, end, savedEnd: this.#savedEnd },
      ...{ from, next: isCut ? (events.at(-1)?.position ?? from - 1) + 1 : end, hasMore, events },
    };
  }

  #saveNextPosition(position: number): void {
    this.#table.run("UPDATE stamped_store SET next_position = ?", position);
  }

  #noteSaved(hasReserve: boolean): void {
    this.#savedEnd = this.end;
    this.#hasReserve = hasReserve;
    this.#room.clear();
    this.#livesByNode.clear();
    for (const { node, life } of readLines(this.#table)) this.#noteLife(node, life);
  }

  /** Against what is stored, so that a filter makes no gap. */
  #addBreaks(events: StoredEvent[]): void {
    const lastByLine = new Map<string, StampedEvent>();
    for (const event of events) {
      const [line, count] = [lineOf(event.stamp), ownCountOf(event)];
      const last = lastByLine.get(line);
      const isNext = last !== undefined && ownCountOf(last) === count - 1;
      const earlier = isNext ? last : this.#table.lastUpTo(line, count - 1);
      event.break = earlier && breakBetween(earlier, event);
      lastByLine.set(line, event);
    }
  }

  #conditionsOf(filter: EventFilter): [sql: string, value: string | number][] {
    const { label, nodes, boards, sinceMs, untilMs, from, before } = filter;
    const parts = boards?.map(fold);
    const chosen =
      (nodes ?? parts) &&
      (nodes ?? [...this.#livesByNode.keys()]).filter(
        (node) => parts?.some((part) => fold(node).includes(part)) ?? true,
      );
    // A reader that follows asks for the last few positions. The plus keeps SQLite to that range.
    const plus = from === undefined ? "" : "+";
    const conditions: [string, string | number | undefined][] = [
      ["instr(folded_label, ?)", label ? fold(label) : undefined],
      [
        `${plus}line IN (SELECT value FROM json_each(?))`,
        chosen && JSON.stringify(this.#linesOf(new Set(chosen))),
      ],
      [`${plus}at_ms >= ?`, sinceMs],
      [`${plus}at_ms <= ?`, untilMs],
      ["position >= ?", from],
      ["position < ?", before],
    ];
    return conditions.filter((each): each is [string, string | number] => each[1] !== undefined);
  }

  #linesOf(nodes: Iterable<string>): string[] {
    return [...nodes].flatMap((node) =>
      this.#known.livesOf(node).map((life) => lineOf({ node, life })),
    );
  }

  #noteLife(node: string, life: string): void {
    const lives = this.#known.livesOf(node);
    lives.push(life);
    this.#livesByNode.set(node, lives);
  }
}

/** SQLite folds only ASCII, and ends text at a zero. */
function fold(text: string): string {
  return text.toLowerCase().normalize().replaceAll("\0", " ");
}
