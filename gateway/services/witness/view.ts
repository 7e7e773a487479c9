/** What the witness can tell of a group from its log and its members' reports. */
import { NO_TOKEN } from "../../../firmware/core/group/wire.js";
import type { Group } from "./group.js";
import type { ReaderSummary, ReplicaSummary } from "./replica-summary.js";
import type { Seat } from "./seat.js";
import { isFault, type Trouble } from "./trouble.js";

const REPLICAS_MAX = 16;
const TROUBLES_MAX = 32;
const SHOWN_VALUE_LENGTH_MAX = 200;
const MINUTE_MS = 60_000;

export interface MemberView {
  id: string;
  /**
   * `joining` until it has heard of its seat, `silent` after half a lease with no renewal, and
   * `cut off` as soon as the gateway sees it go offline.
   */
  status: "joining" | "active" | "silent" | "cut off";
  leaseMs: number;
  /** Until it is evicted, rounded up to a second. */
  leaseLeftMs: number;
  /** Another boot is asking for this id: the member has restarted, or two nodes share the id. */
  clash: boolean;
}

export interface LockView {
  name: string;
  /** Who has been granted it. Only that member knows whether its `held()` is true. */
  holder: string | null;
  /** Who waits, next first. */
  queue: string[];
  /** How long this holder has kept others waiting, rounded down to a minute. */
  blockedMs: number;
}

export interface ValueView {
  /** JSON, or the start of it if it `isCut`. */
  text: string;
  isCut: boolean;
  /** That of the last command that it covers. */
  position: number;
}

export interface ReplicaView
  extends Pick<ReplicaSummary, "name" | "position" | "version" | "size" | "sizeMax" | "logged"> {
  /** Null until a member has sent it. */
  value: ValueView | null;
  positions: ReaderSummary[];
}

export interface GroupView {
  name: string;
  members: MemberView[];
  locks: LockView[];
  /** How long grants still wait for leases from before a restore, rounded up to a second. */
  grantsWaitMs: number;
  replicas: ReplicaView[];
  /** Replicas past the limit of a view. */
  omittedReplicas: number;
  logEntries: number;
  /** Faults first. */
  troubles: Trouble[];
}

export function emptyView(name: string): GroupView {
  const lists = { members: [], locks: [], replicas: [], troubles: [] };
  return { name, ...lists, grantsWaitMs: 0, omittedReplicas: 0, logEntries: 0 };
}

export function viewOf(group: Group, nowMs: number, isOnline: (id: string) => boolean): GroupView {
  const seats = [...group.seats.values()].sort((a, b) => compare(a.id, b.id));
  const summaries = group.replicas.summaries(nowMs);
  const locks = lockViews(group, nowMs);
  const grantsWaitMs = toWholeSeconds(group.grantsWaitMs(nowMs));
  const troubles: Trouble[] = summaries.flatMap(({ name, troubles }) =>
    troubles.map(({ kind, text }) => ({ kind, subject: `${group.name}/${name}`, text })),
  );
  if (grantsWaitMs > 0 && locks.length > 0) {
    const text = "no lock is granted until any earlier lease has ended";
    troubles.push({ kind: "grants-wait", subject: group.name, text });
  }
  return {
    name: group.name,
    members: seats.map((seat) => memberView(seat, group, nowMs, isOnline(seat.id))),
    locks,
    grantsWaitMs,
    replicas: summaries.map(replicaView),
    omittedReplicas: 0,
    logEntries: summaries.reduce((sum, { logged }) => sum + logged, 0),
    troubles: troubles.sort((a, b) => Number(isFault(b)) - Number(isFault(a))),
  };
}

/** Small enough to send several times a second. The replicas in trouble are the last to go. */
export function abridge(view: GroupView): GroupView {
  const troubles = view.troubles.slice(0, TROUBLES_MAX);
  const subjects = new Set(troubles.map(({ subject }) => subject));
  const rank = ({ name }: ReplicaView): number => Number(!subjects.has(`${view.name}/${name}`));
  const replicas = view.replicas
    .toSorted((a, b) => rank(a) - rank(b))
    .slice(0, REPLICAS_MAX)
    .sort((a, b) => compare(a.name, b.name));
  return { ...view, replicas, omittedReplicas: view.replicas.length - replicas.length, troubles };
}

/** What every login may read: no values, and nothing that changes merely as time passes. */
export function toPublicJson(view: GroupView): string {
  const privateKeys = ["value", "leaseLeftMs", "grantsWaitMs", "blockedMs"];
  return JSON.stringify(view, (key, value) => (privateKeys.includes(key) ? undefined : value));
}

function memberView(seat: Seat, group: Group, nowMs: number, isOnline: boolean): MemberView {
  const { leaseMs } = seat.row;
  const leftMs = Math.max(0, seat.expiresAtMs - nowMs);
  const heard = leftMs < leaseMs / 2 ? "silent" : seat.isJoining ? "joining" : "active";
  return {
    id: seat.id,
    status: isOnline ? heard : "cut off",
    leaseMs,
    leaseLeftMs: Math.min(leaseMs, toWholeSeconds(leftMs)),
    clash: nowMs - (group.rivals.get(seat.id) ?? -Infinity) < leaseMs,
  };
}

function replicaView(summary: ReplicaSummary): ReplicaView {
  const { name, position, version, size, sizeMax, logged, value, readers } = summary;
  const shown = value && {
    text: value.text.slice(0, SHOWN_VALUE_LENGTH_MAX),
    isCut: value.text.length > SHOWN_VALUE_LENGTH_MAX,
    position: value.position,
  };
  return { name, position, version, size, sizeMax, logged, value: shown, positions: readers };
}

function toWholeSeconds(durationMs: number): number {
  return Math.ceil(durationMs / 1000) * 1000;
}

function lockViews(group: Group, nowMs: number): LockView[] {
  return Array.from(group.locks.queues, ([name, requests]) => {
    const ids = requests.map(({ id }) => id);
    const isGranted = requests[0].token !== NO_TOKEN;
    const blockedMs = Math.floor(group.locks.blockedMs(requests[0], nowMs) / MINUTE_MS) * MINUTE_MS;
    const holder = isGranted ? ids[0] : null;
    return { name, holder, queue: ids.slice(isGranted ? 1 : 0), blockedMs };
  }).sort((a, b) => compare(a.name, b.name));
}

/** By code unit, as members break ties. */
function compare(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}
