/** What the witness can tell of a group from its log and its members' acknowledgements. */
import {
  COMMAND,
  type Entry,
  HORIZON,
  ID,
  KIND,
  NAME,
  STAMP,
} from "../../../firmware/core/group/wire.js";
import type { Group } from "./group.js";
import type { Seat } from "./seat.js";

export interface MemberView {
  id: string;
  /** `joining` until it has read the history, `silent` after half a lease with no renewal. */
  status: "joining" | "active" | "silent";
  leaseMs: number;
  /** Another boot is asking for this id: the member has restarted, or two nodes share the id. */
  clash: boolean;
}

export interface LockView {
  name: string;
  /** Whose turn it is by the log. Only that member knows whether its `held()` is true. */
  holder: string | null;
  /** Who waits, next first. */
  queue: string[];
}

export interface ReplicaPosition {
  id: string;
  /** The member has read enough to apply every command up to this stamp. */
  stamp: number;
  /** How many logged commands lie beyond it. */
  behind: number;
}

export interface ReplicaView {
  name: string;
  /** That of the newest command, or of the snapshot that covers it. */
  stamp: number;
  positions: ReplicaPosition[];
}

export interface GroupView {
  name: string;
  members: MemberView[];
  locks: LockView[];
  replicas: ReplicaView[];
  /** Replicas past the limit of a view. */
  omittedReplicas: number;
  logEntries: number;
}

const VIEW_REPLICAS_MAX = 16;

export function emptyView(name: string): GroupView {
  return { name, members: [], locks: [], replicas: [], omittedReplicas: 0, logEntries: 0 };
}

export function viewOf(group: Group, nowMs: number): GroupView {
  const { logged, snapshots } = group.log;
  const seats = [...group.seats.values()].sort((a, b) => compare(a.id, b.id));
  const horizons = new Map(seats.map((seat) => [seat.id, horizonReadBy(group, seat)]));
  const commands = byName(logged.map(({ entry }) => entry).filter((e) => e[KIND] === COMMAND));
  const names = [...new Set([...snapshots.keys(), ...commands.keys()])].sort();

  function replicaView(name: string): ReplicaView {
    const stamps = (commands.get(name) ?? []).map((entry) => entry[STAMP]);
    const snapshotStamp = snapshots.get(name)?.[0] ?? 0;
    const newest = (some: number[]): number => some.reduce((a, b) => Math.max(a, b), snapshotStamp);
    const positions = seats.map((seat) => {
      const horizon = horizons.get(seat.id) ?? 0;
      const passed = stamps.filter((stamp) => stamp <= horizon);
      const stamp = isJoining(seat) && passed.length === 0 ? 0 : newest(passed);
      return { id: seat.id, stamp, behind: stamps.length - passed.length };
    });
    return { name, stamp: newest(stamps), positions };
  }

  return {
    name: group.name,
    members: seats.map((seat) => memberView(seat, group.rivals.get(seat.id), nowMs)),
    locks: lockViews(group, horizons),
    replicas: names.slice(0, VIEW_REPLICAS_MAX).map(replicaView),
    omittedReplicas: Math.max(0, names.length - VIEW_REPLICAS_MAX),
    logEntries: logged.length,
  };
}

function memberView(seat: Seat, rivalHeardMs: number | undefined, nowMs: number): MemberView {
  const { leaseMs } = seat.row;
  const isSilent = seat.expiresAtMs - nowMs < leaseMs / 2;
  return {
    id: seat.id,
    status: isSilent ? "silent" : isJoining(seat) ? "joining" : "active",
    leaseMs,
    clash: nowMs - (rivalHeardMs ?? -Infinity) < leaseMs,
  };
}

function lockViews(group: Group, horizons: Map<string, number>): LockView[] {
  const requests = Array.from(group.log.openRequests.values(), ({ entry }) => entry).sort(
    (a, b) => a[STAMP] - b[STAMP] || compare(a[ID], b[ID]),
  );
  return Array.from(byName(requests), ([name, entries]) => {
    const [first] = entries;
    const ids = entries.map((entry) => entry[ID]);
    const isItsTurn = first[STAMP] <= (horizons.get(first[ID]) ?? 0);
    return { name, holder: isItsTurn ? first[ID] : null, queue: ids.slice(isItsTurn ? 1 : 0) };
  }).sort((a, b) => compare(a.name, b.name));
}

/** A trimmed log keeps each horizon that passes an entry that it keeps. */
function horizonReadBy({ log }: Group, { cursor }: Seat): number {
  const last = log.logged.findLast(
    ({ index, entry }) => index <= cursor && entry[KIND] === HORIZON,
  );
  return last?.entry[STAMP] ?? 0;
}

function isJoining(seat: Seat): boolean {
  return seat.cursor < seat.row.stream;
}

function byName(entries: Entry[]): Map<string, Entry[]> {
  const lists = new Map<string, Entry[]>();
  for (const entry of entries) {
    const list = lists.get(entry[NAME]) ?? [];
    list.push(entry);
    lists.set(entry[NAME], list);
  }
  return lists;
}

/** By code unit, as members break ties. */
function compare(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}
