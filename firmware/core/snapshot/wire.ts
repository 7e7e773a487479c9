/** What the module writes in the group's log. docs/snapshots.md specifies it. */

export const MESSAGE_NOTE = "cut-message";
export type MessageNote = [to: string, senderBoot: number, data: unknown];

/** A roll call starts a collection. Its entry's id and stamp name the collection from then on. */
export type RollCallNote = [serial: number, ids: string[]];

export const STATE_NOTE = "cut-state";
export type StateNote = [collector: string, stamp: number, value: unknown];

/** It takes the place of a state and its marker. */
export const REFUSAL_NOTE = "cut-refusal";
export type RefusalNote = [collector: string, stamp: number, reason: "no state" | "too large"];

/** How many messages have been received from one boot of a member. */
export type Tally = [boot: number, count: number];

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

/** As quoted JSON. With the other fields of its note, such a value fits the log's entry. */
export const VALUE_BYTES_MAX = 600;

export const COLLECT_TIMEOUT_MS_DEFAULT = 30_000;
