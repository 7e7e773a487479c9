import type { Port } from "../port.js";

/** @noSelf */
export interface PeerPort extends Port {
  /** What follows the last comma, if that is a board's id and so safe in a topic. */
  senderOf(text: string): string | undefined;
  warn(text: string): void;
}
