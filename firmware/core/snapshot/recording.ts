/** What every member does: carry the app's messages, and record its state at a roll call. */
import { NODES_MAX } from "../limits.js";
import { NO_BOOT } from "../wire.js";
import {
  type Entry,
  ID,
  MARKER_NOTE,
  MESSAGE_BOOT,
  MESSAGE_DATA,
  MESSAGE_NOTE,
  type MessageNote,
  REFUSAL_NOTE,
  type REFUSAL_REASON,
  type RefusalNote,
  STAMP,
  STATE_NOTE,
  type Tally,
  TALLY_BOOT,
  TALLY_COUNT,
} from "./wire.js";
import { fitsNote, type SnapshotPort, type Station, write } from "./station.js";

/** The app is pushed back at this many waiting notes. */
export const BACKLOG_MAX = 24;
/** Room beyond that for a state and a marker to each of 16 collectors. */
const OUTBOX_MAX = 56;

export function sendData(port: SnapshotPort, station: Station, to: string, data: unknown): boolean {
  if (!port.isName(to)) throw `driftlock: bad id ${to}`;
  if (!fitsNote(port, data)) throw "driftlock: message over 600 bytes";
  if (station.isClosed || station.outbox.length >= BACKLOG_MAX) return false;
  station.sentCount++;
  write(port, station, MESSAGE_NOTE, [to, station.boot, data]);
  return true;
}

function tallyOf(station: Station, id: string): Tally {
  for (const sender of station.senders) if (sender.id === id) return sender.tally;
  return [NO_BOOT, 0];
}

export function deliver(port: SnapshotPort, station: Station, id: string, note: MessageNote): void {
  const last = tallyOf(station, id);
  station.senders = port.filter(station.senders, (sender) => sender.id !== id);
  const earlierCount = last[TALLY_BOOT] === note[MESSAGE_BOOT] ? last[TALLY_COUNT] : 0;
  station.senders.push({ id, tally: [note[MESSAGE_BOOT], earlierCount + 1] });
  if (station.senders.length > NODES_MAX) station.senders.shift();
  station.receivedCount++;
  port.callApp(station.onMessage, note[MESSAGE_DATA], id);
}

/** The marker-sending rule: record the state, and send a marker before any further message. */
export function record(port: SnapshotPort, station: Station, call: Entry, ids: string[]): void {
  // The collector's time-out will name this member.
  if (station.outbox.length >= OUTBOX_MAX) return;
  let refusal = "no state" as RefusalNote[typeof REFUSAL_REASON] | undefined;
  let value: unknown;
  port.callApp(() => {
    value = station.getState();
    refusal = fitsNote(port, value) ? undefined : "too large";
  });
  if (refusal !== undefined) {
    return write(port, station, REFUSAL_NOTE, [call[ID], call[STAMP], refusal]);
  }
  const tallies: Tally[] = [];
  for (const id of ids) tallies.push(tallyOf(station, id));
  write(port, station, STATE_NOTE, [call[ID], call[STAMP], value]);
  write(port, station, MARKER_NOTE, [
    call[ID],
    call[STAMP],
    station.boot,
    station.sentCount,
    station.receivedCount,
    tallies,
  ]);
}
