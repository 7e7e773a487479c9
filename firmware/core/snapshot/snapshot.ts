/** Puts the parts together as the app's `snapshots`, and listens to the group's log. */
import { CLOSING } from "../clock.js";
import type { GroupLink } from "../group/group.js";
import { BEATS_PER_LEASE, NOTE, NOTES_CHANNEL } from "../group/wire.js";
import { NO_STAMP } from "../order/lamport.js";
import type { OrderLink } from "../order/order.js";
import type { Snapshots } from "../snapshot-api.js";
import { abandon, collect, follow } from "./collecting.js";
import {
  type Entry,
  ID,
  KIND,
  LEFT,
  MARKER_NOTE,
  MESSAGE_NOTE,
  MESSAGE_TO,
  type MessageNote,
  NAME,
  NOTES_ENTRIES,
  NOTES_FROM,
  NOTES_IS_AFTER_GAP,
  NOTES_TO,
  type NotesMessage,
  PAYLOAD,
  REFUSAL_NOTE,
  ROLL_CALL_IDS,
  ROLL_CALL_NOTE,
  type RollCallNote,
  STATE_NOTE,
} from "./wire.js";
import { deliver, record, sendData } from "./recording.js";
import type { SnapshotPort, Station } from "./station.js";

function takeEntry(port: SnapshotPort, station: Station, entry: Entry): void {
  const subject = entry[KIND] === NOTE ? entry[NAME] : undefined;
  const text = entry[PAYLOAD] as string;
  const isForCollectors =
    entry[KIND] === LEFT ||
    subject === MESSAGE_NOTE ||
    subject === ROLL_CALL_NOTE ||
    subject === STATE_NOTE ||
    subject === MARKER_NOTE ||
    subject === REFUSAL_NOTE;
  for (const collection of station.collections) {
    // An earlier one's callback may have closed the clock.
    if (isForCollectors && !station.isClosed) follow(port, station, collection, entry);
  }
  if (station.isClosed) return;
  if (subject === ROLL_CALL_NOTE) {
    record(port, station, entry, (port.fromJson(text) as RollCallNote)[ROLL_CALL_IDS]);
  }
  if (subject === MESSAGE_NOTE) {
    const note = port.fromJson(text) as MessageNote;
    if (note[MESSAGE_TO] === station.id) deliver(port, station, entry[ID], note);
  }
}

function tellCursor(port: SnapshotPort, station: Station): void {
  const periodMs = station.link.linkedMember.leaseMs / BEATS_PER_LEASE;
  port.setTimer(station, () => tellCursor(port, station), periodMs);
  station.link.sendOn(NOTES_CHANNEL, [station.cursor]);
}

/** A batch that is repeated, or that follows a lost one, is left for the witness to send again. */
function takeBatch(port: SnapshotPort, station: Station, message: NotesMessage): void {
  if (message[NOTES_FROM] !== station.cursor) return;
  station.cursor = message[NOTES_TO];
  port.setTimer(station, () => tellCursor(port, station), 0);
  for (const collection of message[NOTES_IS_AFTER_GAP] ? station.collections : []) {
    if (collection.stampedAt !== undefined && !station.isClosed) {
      abandon(port, station, collection, "interrupted");
    }
  }
  for (const entry of message[NOTES_ENTRIES]) takeEntry(port, station, entry);
}

function takeClosing(port: SnapshotPort, station: Station): void {
  station.isClosed = true;
  station.outbox = [];
  port.setTimer(station);
  for (const collection of station.collections) abandon(port, station, collection, "closed");
}

export function attachSnapshots(
  port: SnapshotPort,
  order: OrderLink,
  group: GroupLink,
  getState: Station["getState"],
  onMessage: Station["onMessage"],
): Snapshots<unknown, unknown> {
  const link = group.makeLink();
  const member = link.linkedMember;
  if (typeof getState !== "function" || typeof onMessage !== "function" || member.onNotes) {
    throw "driftlock: attach(order, group, getState, onMessage), once for a group";
  }
  const clock = link.linkedClock;
  const station: Station = {
    id: clock.id,
    boot: order.raise(order.raise(NO_STAMP) + 1),
    link,
    cursor: 0,
    getState,
    onMessage,
    outbox: [],
    sentCount: 0,
    receivedCount: 0,
    senders: [],
    collections: [],
    lastSerial: 0,
  };
  member.onNotes = (message) => takeBatch(port, station, message as NotesMessage);
  tellCursor(port, station);
  clock.on(CLOSING as "sync", () => takeClosing(port, station));
  return {
    send: (to, data) => sendData(port, station, to, data),
    collect: (fn, options) => collect(port, station, fn, options),
  };
}
