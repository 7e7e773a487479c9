/** What the module writes in the group's log. docs/snapshots.md specifies it. */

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
