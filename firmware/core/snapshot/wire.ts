/**
 * What the module writes in the group's log of notes, and how it reads it.
 * docs/internals/snapshot-protocol.md specifies it.
 */

/** An entry is a `NOTE`, whose payload is JSON text, or a member's leaving. */
export type Entry = [
  kind: number,
  id: string,
  stamp: number,
  name: string,
  payload: unknown,
  boot: number,
  sequence: number,
];
export const KIND = 0;
export const ID = 1;
export const STAMP = 2;
export const NAME = 3;
export const PAYLOAD = 4;
export const BOOT = 5;
export const SEQUENCE = 6;
export const LEFT = 9;

/** A reader sends its cursor on the notes' channel, and this is the answer. */
export type NotesMessage = [
  format: number,
  group: string,
  boot: number,
  channel: number,
  /** The cursor that it answers, and the reader's next. */
  from: number,
  to: number,
  /** Entries that come before these have gone unread. */
  isAfterGap: boolean,
  entries: Entry[],
];
export const NOTES_FROM = 4;
export const NOTES_TO = 5;
export const NOTES_IS_AFTER_GAP = 6;
export const NOTES_ENTRIES = 7;

/** The witness adds the members' ids to this one. */
export const ROLL_CALL_NOTE = "roll-call";

export const MESSAGE_NOTE = "cut-message";
export type MessageNote = [to: string, senderBoot: number, data: unknown];
export const MESSAGE_TO = 0;
export const MESSAGE_BOOT = 1;
export const MESSAGE_DATA = 2;

/** A roll call starts a collection. Its entry's id and stamp name the collection from then on. */
export type RollCallNote = [serial: number, ids: string[]];
export const ROLL_CALL_SERIAL = 0;
export const ROLL_CALL_IDS = 1;

/** A state, a refusal and a marker each answer a roll call, and begin by naming it. */
export const ANSWER_COLLECTOR = 0;
export const ANSWER_STAMP = 1;

export const STATE_NOTE = "cut-state";
export type StateNote = [collector: string, stamp: number, value: unknown];
export const STATE_VALUE = 2;

/** It takes the place of a state and its marker. */
export const REFUSAL_NOTE = "cut-refusal";
export type RefusalNote = [collector: string, stamp: number, reason: "no state" | "too large"];
export const REFUSAL_REASON = 2;

/** How many messages have been received from one boot of a member. */
export type Tally = [boot: number, count: number];
export const TALLY_BOOT = 0;
export const TALLY_COUNT = 1;

/** Chandy and Lamport's marker: its sender's earlier messages are in the cut, and no later ones. */
export const MARKER_NOTE = "cut-marker";
export type MarkerNote = [
  collector: string,
  stamp: number,
  boot: number,
  sentCount: number,
  receivedCount: number,
  /** In the order of the roll. */
  tallies: Tally[],
];
export const MARKER_BOOT = 2;
export const MARKER_SENT_COUNT = 3;
export const MARKER_RECEIVED_COUNT = 4;
export const MARKER_TALLIES = 5;

/** As quoted JSON. With the other fields of its note, such a value fits the log's entry. */
export const VALUE_BYTES_MAX = 600;

export const COLLECT_TIMEOUT_MS_DEFAULT = 30_000;
