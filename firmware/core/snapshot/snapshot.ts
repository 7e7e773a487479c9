/** Puts the parts together as the app's `snapshots`, and listens to the group's log. */
import { CLOSING, type ClockLink } from "../clock.js";
import type { GroupLink } from "../group/group.js";
import { type Entry, ID, KIND, LEFT, NAME, NOTE, PAYLOAD, ROLL_CALL_NOTE } from "../group/wire.js";
import { NO_STAMP } from "../order/lamport.js";
import type { OrderLink } from "../order/order.js";
import type { Snapshots } from "../snapshot-api.js";
import { abandon, collect, follow } from "./collecting.js";
import {
  MARKER_NOTE,
  MESSAGE_NOTE,
  MESSAGE_TO,
  type MessageNote,
  REFUSAL_NOTE,
  ROLL_CALL_IDS,
  type RollCallNote,
  STATE_NOTE,
} from "./wire.js";
import { deliver, record, sendData } from "./recording.js";
import { flush, type SnapshotPort, type Station } from "./station.js";

interface AttachedGroup extends GroupLink {
  hasSnapshots?: boolean;
}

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
  flush(port, station);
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

function takeClosing(port: SnapshotPort, station: Station): void {
  station.isClosed = true;
  station.outbox = [];
  port.setTimer(station);
  for (const collection of station.collections) abandon(port, station, collection, "closed");
}

export function attachSnapshots(
  port: SnapshotPort,
  order: OrderLink,
  group: AttachedGroup,
  getState: Station["getState"],
  onMessage: Station["onMessage"],
): Snapshots<unknown, unknown> {
  if (typeof getState !== "function" || typeof onMessage !== "function" || group.hasSnapshots) {
    throw "driftlock: attach(order, group, getState, onMessage), once for a group";
  }
  const clock = order.linkedClock as ClockLink;
  const station: Station = {
    id: clock.id,
    boot: order.raise(order.raise(NO_STAMP) + 1),
    group,
    getState,
    onMessage,
    outbox: [],
    sentCount: 0,
    receivedCount: 0,
    senders: [],
    collections: [],
    lastSerial: 0,
  };
  group.hasSnapshots = true;
  group.linkedMember.taps.push((entry) => takeEntry(port, station, entry));
  clock.on(CLOSING as "sync", () => takeClosing(port, station));
  return {
    send: (to, data) => sendData(port, station, to, data),
    collect: (fn, options) => collect(port, station, fn, options),
  };
}
