/** What an app sees of `driftlock-outbox`. */
import type { Payload } from "./api.js";

/** @noSelf */
export interface Outbox {
  /**
   * Stores a message, to be published at QoS 1 after all earlier ones. Once it has returned true, the
   * message survives a power cut. False when there is no room, or the topic is reserved. Throws for a
   * bad topic or bad data.
   */
  send(topic: string, data: Payload): boolean;
  /** The stored messages that the broker has yet to acknowledge, those of earlier boots included. */
  readonly waiting: number;
  /** The messages of this boot that found no room, or had to be given up. */
  readonly refused: number;
}
