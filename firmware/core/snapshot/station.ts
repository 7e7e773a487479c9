/** What one member keeps for the snapshots of one group, and its way into the log. */
import type { GroupLink } from "../group/group.js";
import type { GroupPort } from "../group/port.js";
import { NO_STREAM } from "../group/wire.js";
import type { Timer } from "../port.js";
import type { CollectError, Cut } from "../snapshot-api.js";
import { type MarkerNote, type Tally, VALUE_BYTES_MAX } from "./wire.js";

export type SnapshotPort = Pick<
  GroupPort,
  "setTimer" | "callApp" | "toJson" | "fromJson" | "isName" | "filter"
>;

/** Its timer looks for room in the group's queue. */
export interface Station extends Timer {
  id: string;
  /** A Lamport stamp, which no other boot of this id has. */
  boot: number;
  group: GroupLink;
  getState: (this: void) => unknown;
  onMessage: (this: void, data: unknown, from: string) => void;
  /** Markers wait here too, so that each keeps its place among the messages. */
  outbox: { subject: string; noteText: string }[];
  sentCount: number;
  receivedCount: number;
  /** The most recently heard is last. */
  senders: { id: string; tally: Tally }[];
  collections: Collection[];
  lastSerial: number;
  isClosed?: boolean;
}

/** Its timer is the time-out. */
export interface Collection extends Timer {
  serial: number;
  onOutcome: (this: void, error: CollectError | undefined, cut?: Cut<unknown, unknown>) => void;
  bytesLeft: number;
  /** These two are set once its roll call has been read. */
  stampedAt?: number;
  stream?: number;
  parts: Part[];
  inFlight: Cut<unknown, unknown>["inFlight"];
}

/** One member's share of a collection. */
export interface Part {
  id: string;
  hasValue?: boolean;
  value?: unknown;
  marker?: MarkerNote;
}

/** The rest of the group's queue is left to the app's locks and commands. */
const GROUP_TASKS_MAX = 8;
const RETRY_MS = 500;

export function fitsNote(port: SnapshotPort, value: unknown): boolean {
  return port.toJson([port.toJson([value])]).length <= VALUE_BYTES_MAX;
}

export function flush(port: SnapshotPort, station: Station): void {
  const outbox = station.outbox;
  if (outbox.length === 0) return;
  while (
    outbox.length > 0 &&
    // A full group drops the operations of a member that it has never admitted.
    station.group.linkedMember.stream !== NO_STREAM &&
    station.group.linkedMember.tasks.length < GROUP_TASKS_MAX &&
    station.group.note(outbox[0].subject, outbox[0].noteText)
  ) {
    outbox.shift();
  }
  port.setTimer(station, outbox.length > 0 ? () => flush(port, station) : undefined, RETRY_MS);
}

export function write(port: SnapshotPort, station: Station, subject: string, note: unknown): void {
  station.outbox.push({ subject, noteText: port.toJson(note) });
  flush(port, station);
}
