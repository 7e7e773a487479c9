/**
 * One group's log. A joining member reads it from the start, so it is trimmed by taking out what
 * no longer matters. Indexes have gaps, and snapshots stand in front of the first entry.
 */
import {
  COMMAND,
  type Entry,
  HORIZON,
  ID,
  KIND,
  LEFT,
  NAME,
  PAYLOAD,
  RELEASE,
  REQUEST,
  SNAPSHOT,
  type Snapshot,
  SNAPSHOT_UP_TO,
  STAMP,
  STATE_END,
  STATE_PART,
} from "../../../firmware/core/group/wire.js";
import { type Changes, type GroupRows, rowKey } from "./rows.js";

export interface Logged {
  index: number;
  entry: Entry;
}

export interface Batch {
  to: number;
  entries: Entry[];
}

/** With a message's other fields, this fits NodeMCU's 1,024-byte packets. */
const BATCH_BYTES_MAX = 780;
const PART_CHARACTERS_MAX = 340;

/** Real indexes start above this, which leaves the lower ones to the snapshots' pieces. */
export const FIRST_INDEX = 1_000_000;

export class GroupLog {
  logged: Logged[];
  /** The requests that have been neither released nor left behind, by id and sequence. */
  readonly openRequests = new Map<string, Logged>();
  readonly snapshots: Map<string, Snapshot>;
  private front: Logged[] = [];

  constructor(
    private readonly group: string,
    rows: GroupRows,
    private readonly changes: Changes,
  ) {
    this.logged = Array.from(rows.entry, ([index, entry]) => ({
      index: Number(index),
      entry: entry as Entry,
    })).sort((a, b) => a.index - b.index);
    for (const each of this.logged) trackRequests(this.openRequests, each);
    this.snapshots = rows.snapshot as Map<string, Snapshot>;
    this.layOutSnapshots();
  }

  append(index: number, entry: Entry): void {
    const logged = { index, entry };
    this.logged.push(logged);
    trackRequests(this.openRequests, logged);
    this.changes.set(rowKey(this.group, "entry", index), entry);
  }

  /** As many entries after `from` as fit a message, going no further than `limit`. */
  read(from: number, limit: number): Batch {
    const batch: Batch = { to: from, entries: [] };
    let bytes = 0;
    for (const list of [this.front, this.logged]) {
      for (let at = firstAfter(list, from); at < list.length && list[at].index <= limit; at++) {
        const entry = relayed(list[at].entry);
        bytes += JSON.stringify(entry).length + 1;
        if (bytes > BATCH_BYTES_MAX && batch.entries.length > 0) return batch;
        batch.entries.push(entry);
        batch.to = list[at].index;
      }
    }
    return { ...batch, to: Math.max(from, limit) };
  }

  /** Every member has read up to `readUpTo`, so only a later joiner reads what stays of that part. */
  trim(readUpTo: number): void {
    const read = this.logged.slice(0, firstAfter(this.logged, readUpTo));
    const open = new Map<string, Logged>();
    for (const each of read) {
      trackRequests(open, each);
      if (each.entry[KIND] === SNAPSHOT)
        this.adopt(each.entry[NAME], each.entry[PAYLOAD] as Snapshot);
    }
    const kept = new Set(open.values());
    // A horizon stays if it is the one that makes a kept entry stable.
    let unstable: number[] = [];
    for (const each of read) {
      const [kind, , stamp, name] = each.entry;
      if (kind === COMMAND && stamp > (this.snapshots.get(name)?.[SNAPSHOT_UP_TO] ?? 0))
        kept.add(each);
      if (kept.has(each)) unstable.push(stamp);
      if (kind === HORIZON && unstable.some((waiting) => waiting <= stamp)) {
        kept.add(each);
        unstable = unstable.filter((waiting) => waiting > stamp);
      }
      if (!kept.has(each)) this.changes.set(rowKey(this.group, "entry", each.index), undefined);
    }
    this.logged = [...read.filter((each) => kept.has(each)), ...this.logged.slice(read.length)];
  }

  private adopt(name: string, snapshot: Snapshot): void {
    if (snapshot[SNAPSHOT_UP_TO] <= (this.snapshots.get(name)?.[SNAPSHOT_UP_TO] ?? 0)) return;
    this.snapshots.set(name, snapshot);
    this.changes.set(rowKey(this.group, "snapshot", name), snapshot);
    this.layOutSnapshots();
  }

  /** By name, so that a restart gives a half-way reader the same indexes. */
  private layOutSnapshots(): void {
    this.front = [];
    for (const name of [...this.snapshots.keys()].sort()) {
      const [upTo, text] = this.snapshots.get(name) as Snapshot;
      for (let at = 0; at < text.length; at += PART_CHARACTERS_MAX) {
        const end = at + PART_CHARACTERS_MAX;
        const kind = end < text.length ? STATE_PART : STATE_END;
        const entry: Entry = [kind, "", upTo, name, text.slice(at, end)];
        this.front.push({ index: this.front.length + 1, entry });
      }
    }
  }
}

export function requestKey(id: string, sequence: unknown): string {
  return `${id} ${sequence}`;
}

function trackRequests(open: Map<string, Logged>, logged: Logged): void {
  const [kind, id, , , payload] = logged.entry;
  if (kind === REQUEST) open.set(requestKey(id, payload), logged);
  if (kind === RELEASE) open.delete(requestKey(id, payload));
  if (kind !== LEFT) return;
  for (const [key, { entry }] of open) if (entry[ID] === id) open.delete(key);
}

/** Members that read an upload in its place have the state already. */
function relayed(entry: Entry): Entry {
  return entry[KIND] === SNAPSHOT ? [SNAPSHOT, entry[ID], entry[STAMP], entry[NAME], 0] : entry;
}

function firstAfter(list: Logged[], index: number): number {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (list[middle].index > index) high = middle;
    else low = middle + 1;
  }
  return low;
}
