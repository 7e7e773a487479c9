/**
 * What the collector does. Everyone records at the same entry of one log, so the collector can
 * record every channel itself: in flight is what lies between that entry and the sender's marker.
 */
import type { CollectError, CollectOptions, Cut } from "../snapshot-api.js";
import {
  ANSWER_COLLECTOR,
  ANSWER_STAMP,
  COLLECT_TIMEOUT_MS_DEFAULT,
  type Entry,
  ID,
  KIND,
  LEFT,
  MARKER_BOOT,
  MARKER_NOTE,
  MARKER_RECEIVED_COUNT,
  MARKER_SENT_COUNT,
  MARKER_TALLIES,
  type MarkerNote,
  MESSAGE_DATA,
  MESSAGE_NOTE,
  MESSAGE_TO,
  type MessageNote,
  NAME,
  PAYLOAD,
  REFUSAL_NOTE,
  REFUSAL_REASON,
  type RefusalNote,
  ROLL_CALL_IDS,
  ROLL_CALL_NOTE,
  ROLL_CALL_SERIAL,
  type RollCallNote,
  STAMP,
  STATE_NOTE,
  STATE_VALUE,
  type StateNote,
  TALLY_BOOT,
  TALLY_COUNT,
} from "./wire.js";
import { BACKLOG_MAX } from "./recording.js";
import { type Collection, type Part, type SnapshotPort, type Station, write } from "./station.js";

const COLLECTIONS_MAX = 4;
const BYTES_MAX_DEFAULT = 8000;

function finish(
  port: SnapshotPort,
  station: Station,
  collection: Collection,
  error?: CollectError,
  cut?: Cut<unknown, unknown>,
): void {
  port.setTimer(collection);
  station.collections = port.filter(station.collections, (each) => each !== collection);
  port.callApp(collection.onOutcome, error, cut);
}

/** Fails a collection for a reason of the collector's own. */
export function abandon(
  port: SnapshotPort,
  station: Station,
  collection: Collection,
  reason: CollectError["reason"],
): void {
  finish(port, station, collection, { reason, ids: [station.id] });
}

function unmarkedIds(collection: Collection): string[] {
  const ids: string[] = [];
  for (const part of collection.parts) if (!part.marker) ids.push(part.id);
  return ids;
}

export function collect(
  port: SnapshotPort,
  station: Station,
  onOutcome: Collection["onOutcome"],
  options: CollectOptions = {},
): void {
  const timeoutMs = options.timeoutMs ?? COLLECT_TIMEOUT_MS_DEFAULT;
  const bytesLeft = options.bytesMax ?? BYTES_MAX_DEFAULT;
  if (!(typeof onOutcome === "function" && timeoutMs > 0 && bytesLeft > 0)) {
    throw "driftlock: collect needs a function and positive limits";
  }
  station.lastSerial++;
  const serial = station.lastSerial;
  const collection: Collection = { serial, onOutcome, bytesLeft, parts: [], inFlight: [] };
  // The app's messages cannot crowd a roll call out, and calls that time out cannot pile up.
  const isBusy =
    station.collections.length >= COLLECTIONS_MAX ||
    station.outbox.length >= BACKLOG_MAX + COLLECTIONS_MAX;
  if (isBusy || station.isClosed) {
    const reason = station.isClosed ? "closed" : "busy";
    return port.setTimer(collection, () => abandon(port, station, collection, reason), 0);
  }
  const giveUp = (): void =>
    collection.stampedAt === undefined
      ? abandon(port, station, collection, "timeout")
      : finish(port, station, collection, { reason: "timeout", ids: unmarkedIds(collection) });
  station.collections.push(collection);
  port.setTimer(collection, giveUp, timeoutMs);
  write(port, station, ROLL_CALL_NOTE, [serial]);
}

function cutOf(collection: Collection): Cut<unknown, unknown> {
  const parts = collection.parts;
  const cut: Cut<unknown, unknown> = {
    members: [],
    inFlight: collection.inFlight,
    // A plain minus would make −0 of an empty list.
    unmatchedSends: 0 - collection.inFlight.length,
    unmatchedReceipts: 0,
  };
  for (const part of parts) {
    const marker = part.marker as MarkerNote;
    let matched = 0;
    for (let at = 0; at < parts.length; at++) {
      const tally = marker[MARKER_TALLIES][at];
      const senderBoot = (parts[at].marker as MarkerNote)[MARKER_BOOT];
      if (tally[TALLY_BOOT] === senderBoot) matched += tally[TALLY_COUNT];
    }
    cut.members.push({ id: part.id, state: part.value });
    cut.unmatchedSends += marker[MARKER_SENT_COUNT] - matched;
    cut.unmatchedReceipts += marker[MARKER_RECEIVED_COUNT] - matched;
  }
  return cut;
}

function partOf(collection: Collection, id: string): Part | undefined {
  for (const part of collection.parts) if (part.id === id) return part;
}

/** Takes in a note of this module, or the leaving of a member. */
export function follow(
  port: SnapshotPort,
  station: Station,
  collection: Collection,
  entry: Entry,
): void {
  const from = entry[ID];
  const subject = entry[NAME];
  const text = entry[PAYLOAD] as string;
  if (collection.stampedAt === undefined) {
    if (subject !== ROLL_CALL_NOTE || from !== station.id) return;
    const call = port.fromJson(text) as RollCallNote;
    if (call[ROLL_CALL_SERIAL] !== collection.serial) return;
    collection.stampedAt = entry[STAMP];
    for (const id of call[ROLL_CALL_IDS]) collection.parts.push({ id });
    return;
  }
  const part = partOf(collection, from);
  if (!part || part.marker) return;
  if (entry[KIND] === LEFT)
    return finish(port, station, collection, { reason: "left", ids: [from] });

  // Its own copy, since the app may change the one that it is given.
  const note = port.fromJson(text) as MessageNote | StateNote | RefusalNote | MarkerNote;
  if (subject === MESSAGE_NOTE) {
    if (!partOf(collection, note[MESSAGE_TO])) return;
    collection.inFlight.push({ from, to: note[MESSAGE_TO], data: note[MESSAGE_DATA] });
  } else if (note[ANSWER_COLLECTOR] !== station.id || note[ANSWER_STAMP] !== collection.stampedAt) {
    return;
  } else if (subject === REFUSAL_NOTE) {
    return finish(port, station, collection, {
      reason: (note as RefusalNote)[REFUSAL_REASON],
      ids: [from],
    });
  } else if (subject === STATE_NOTE) {
    part.hasValue = true;
    part.value = note[STATE_VALUE];
  } else if (!part.hasValue) {
    // The witness does not log text that it cannot read.
    return finish(port, station, collection, { reason: "no state", ids: [from] });
  }
  if (subject === MARKER_NOTE) part.marker = note as MarkerNote;
  else collection.bytesLeft -= text.length;
  if (collection.bytesLeft < 0) abandon(port, station, collection, "too large");
  else if (unmarkedIds(collection).length === 0) {
    finish(port, station, collection, undefined, cutOf(collection));
  }
}
