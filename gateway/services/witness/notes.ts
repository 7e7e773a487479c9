/** The log that `driftlock-snapshot` reads: notes and leavings, kept until its readers have them. */
import { NOTE, NOTES_CHANNEL, PAYLOAD_BYTES_MAX } from "../../../firmware/core/group/wire.js";
import { type Entry, LEFT, ROLL_CALL_NOTE } from "../../../firmware/core/snapshot/wire.js";
import { parseJson } from "../json.js";
import type { Group } from "./group.js";
import { isCount } from "./member-message.js";
import { messageTo, type Outgoing } from "./outgoing.js";
import { type Changes, type Command, rowKey } from "./rows.js";
import type { Place, Seat } from "./seat.js";

/** With a message's other fields, this fits a board's 1,024-byte packets. */
const BATCH_BYTES_MAX = 780;
/** Past this the oldest go unread, so that a reader that has stopped costs the others nothing. */
export const NOTES_MAX = 10_000;

interface Reader {
  cursor: number;
  /** While a batch is out, where it went. */
  sentAt?: Place;
}

export class Notes {
  logged: { index: number; entry: Entry }[];
  private readonly readers = new Map<Seat, Reader>();
  /** A seat that has not asked for notes is waited for until this time, in case it will. */
  private readonly awaitedUntilMs = new WeakMap<Seat, number>();

  constructor(
    private readonly group: Pick<Group, "name" | "seats" | "row">,
    rows: Map<string, unknown>,
    private readonly changes: Changes,
  ) {
    this.logged = Array.from(rows, ([index, entry]) => ({
      index: Number(index),
      entry: entry as Entry,
    })).sort((a, b) => a.index - b.index);
  }

  /** Returns why it is refused, if it is. */
  take(index: number, { id, boot, sequence, stamp, name, payload }: Command): string | undefined {
    const isText = typeof payload === "string" && /^[ -\x7f]*$/.test(payload);
    const fits = isText && JSON.stringify(payload).length <= PAYLOAD_BYTES_MAX;
    const note = fits ? parseJson(payload) : undefined;
    if (!Array.isArray(note)) return "bad note";
    if (name === ROLL_CALL_NOTE && !Number.isSafeInteger(note[0])) return "bad note";
    // A consistent cut must know whom to wait for, and only the witness knows who is a member.
    const roll = (): string => JSON.stringify([note[0], [...this.group.seats.keys()].sort()]);
    const text = name === ROLL_CALL_NOTE ? roll() : payload;
    this.append(index, [NOTE, id, stamp, name, text, boot, sequence]);
    return undefined;
  }

  takeLeaving(index: number, seat: Seat): void {
    this.readers.delete(seat);
    this.append(index, [LEFT, seat.id, 0, "", 0, seat.boot, 0]);
  }

  /** False when it is malformed. A cursor that has not moved asks again for a batch that was lost. */
  receive(seat: Seat, [cursor, ...rest]: unknown[]): boolean {
    if (!isCount(cursor) || rest.length > 0) return false;
    const known = this.readers.get(seat);
    const isLost = known?.sentAt && cursor === known.cursor && seat.hasReadPast(known.sentAt);
    if (!known || cursor > known.cursor || isLost) {
      this.readers.set(seat, { cursor });
    }
    return true;
  }

  sweep(nowMs: number): void {
    if (this.logged.length === 0) return;
    let readUpTo = Infinity;
    for (const seat of this.group.seats.values()) {
      const untilMs = this.awaitedUntilMs.get(seat) ?? nowMs + seat.row.leaseMs;
      this.awaitedUntilMs.set(seat, untilMs);
      const cursor = this.readers.get(seat)?.cursor ?? (nowMs < untilMs ? 0 : Infinity);
      readUpTo = Math.min(readUpTo, Math.max(cursor, seat.row.stream));
    }
    const count = Math.max(this.firstAfter(readUpTo), this.logged.length - NOTES_MAX);
    for (const { index } of this.logged.splice(0, count)) {
      this.changes.set(rowKey(this.group.name, "note", index), undefined);
      this.group.row.notesDroppedUpTo = index;
      this.changes.set(rowKey(this.group.name, "group"), this.group.row);
    }
  }

  takeMessages(storedMark: number): Outgoing[] {
    const messages: Outgoing[] = [];
    for (const [seat, reader] of this.readers) {
      if (reader.sentAt) continue;
      const from = Math.max(reader.cursor, seat.row.stream, this.group.row.notesDroppedUpTo ?? 0);
      const gapAt = this.group.row.notesGapAt ?? -1;
      // A batch lies wholly on one side of a gap.
      const isBeforeGap = this.logged[this.firstAfter(from)]?.index <= gapAt;
      const { to, entries } = this.read(from, Math.min(storedMark, isBeforeGap ? gapAt : Infinity));
      const isAfterGap = from > reader.cursor || (from <= gapAt && !isBeforeGap);
      if (entries.length === 0) continue;
      reader.sentAt = seat.place;
      const fields = [reader.cursor, to, isAfterGap, entries];
      messages.push(messageTo(this.group.name, seat, NOTES_CHANNEL, fields));
    }
    return messages;
  }

  private append(index: number, entry: Entry): void {
    this.logged.push({ index, entry });
    this.changes.set(rowKey(this.group.name, "note", index), entry);
  }

  /** As many entries after `from` as fit a message, going no further than `limit`. */
  private read(from: number, limit: number): { to: number; entries: Entry[] } {
    const batch = { to: from, entries: [] as Entry[] };
    let bytes = 0;
    for (let at = this.firstAfter(from); this.logged[at]?.index <= limit; at++) {
      const { index, entry } = this.logged[at];
      bytes += JSON.stringify(entry).length + 1;
      if (bytes > BATCH_BYTES_MAX && batch.entries.length > 0) break;
      batch.entries.push(entry);
      batch.to = index;
    }
    return batch;
  }

  /** From the end, where the readers are. */
  private firstAfter(index: number): number {
    return this.logged.findLastIndex((each) => each.index <= index) + 1;
  }
}
