/** What one member keeps for the snapshots of one group, and its way into the log. */
import type { MemberLink } from "../group/member.js";
import type { GroupPort } from "../group/port.js";
import { NOTE } from "../group/wire.js";
import type { Timer } from "../port.js";
import type { CollectError, Cut } from "../snapshot-api.js";
import { type MarkerNote, type Tally, VALUE_BYTES_MAX } from "./wire.js";

export type SnapshotPort = Pick<
  GroupPort,
  "setTimer" | "callApp" | "toJson" | "fromJson" | "isName" | "filter"
>;

/** Its timer tells the witness its cursor. */
export interface Station extends Timer {
  id: string;
  /** A Lamport stamp, which no other boot of this id has. */
  boot: number;
  link: MemberLink;
  /** It has read the notes up to this index. */
  cursor: number;
  getState: (this: void) => unknown;
  onMessage: (this: void, data: unknown, from: string) => void;
  /** Markers wait here too, so that each keeps its place among the messages. The first is on its way. */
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
  /** Set once its roll call has been read. */
  stampedAt?: number;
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

export function fitsNote(port: SnapshotPort, value: unknown): boolean {
  return port.toJson([port.toJson([value])]).length <= VALUE_BYTES_MAX;
}

/** One at a time, so that notes and the app's locks and commands cannot crowd each other out. */
function sendFirst(station: Station): void {
  const first = station.outbox[0] as Station["outbox"][number] | undefined;
  if (!first) return;
  const onOutcome = (): void => {
    station.outbox.shift();
    sendFirst(station);
  };
  station.link.offer({ kind: NOTE, subject: first.subject, payload: first.noteText, onOutcome });
}

export function write(port: SnapshotPort, station: Station, subject: string, note: unknown): void {
  station.outbox.push({ subject, noteText: port.toJson(note) });
  if (station.outbox.length === 1) sendFirst(station);
}
