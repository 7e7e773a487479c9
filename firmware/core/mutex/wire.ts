/** The messages of the mutex, which docs/internals/mutex-protocol.md specifies. */

/** A topic is `<prefix>-mutex/<name>/<receiver>`: beside the prefix, which a gateway keeps closed. */
export const MUTEX_TOPIC = "-mutex/";

export const REQUEST = 1; // Its subject is the lock's name
export const ACKNOWLEDGE = 2; // Its subject is the request's stamp
export const RELEASE = 3; // So is this one's

export type Message = [kind: number, stamp: number, subject: string | number];
export const KIND = 0;
export const STAMP = 1;
export const SUBJECT = 2;

/** A boot is named by its first Lamport stamp, so a later boot has a higher name. */
export type Frame = [
  format: number,
  sender: string,
  senderBoot: number,
  /** `NO_BOOT` if the sender has heard of none. */
  receiverBoot: number,
  /** How many of that boot's messages the sender has taken. */
  receipt: number,
  /** The sender's list of members, until the receiver has answered this boot. */
  roster: string | typeof NO_ROSTER,
  /** How many messages between the two boots come before these. */
  offset: number,
  ...messages: Message[],
];
export const SENDER = 1;
export const SENDER_BOOT = 2;
export const RECEIVER_BOOT = 3;
export const RECEIPT = 4;
export const ROSTER = 5;
export const OFFSET = 6;
export const FIRST_MESSAGE = 7;

export const NO_ROSTER = 0;

/** With the longest roster, a frame fits a packet of 1,024 bytes. */
export const MESSAGES_PER_FRAME = 4;
