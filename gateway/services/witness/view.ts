/** What the witness can tell of a group from its log and its members' acknowledgements. */
import { NO_TOKEN } from "../../../firmware/core/group/wire.js";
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

export function emptyView(name: string): GroupView {
  return { name, members: [], locks: [], replicas: [], omittedReplicas: 0, logEntries: 0 };
}

export function viewOf(group: Group, nowMs: number): GroupView {
  const seats = [...group.seats.values()].sort((a, b) => compare(a.id, b.id));
  return {
    ...emptyView(group.name),
    members: seats.map((seat) => memberView(seat, group.rivals.get(seat.id), nowMs)),
    locks: lockViews(group),
  };
}

function memberView(seat: Seat, rivalHeardMs: number | undefined, nowMs: number): MemberView {
  const { leaseMs } = seat.row;
  const isSilent = seat.expiresAtMs - nowMs < leaseMs / 2;
  return {
    id: seat.id,
    status: isSilent ? "silent" : seat.isJoining ? "joining" : "active",
    leaseMs,
    clash: nowMs - (rivalHeardMs ?? -Infinity) < leaseMs,
  };
}

function lockViews(group: Group): LockView[] {
  return Array.from(group.locks.queues, ([name, requests]) => {
    const ids = requests.map(({ id }) => id);
    const isGranted = requests[0].token !== NO_TOKEN;
    return { name, holder: isGranted ? ids[0] : null, queue: ids.slice(isGranted ? 1 : 0) };
  }).sort((a, b) => compare(a.name, b.name));
}

/** By code unit, as members break ties. */
function compare(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}
