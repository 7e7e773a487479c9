/** What an app sees of `driftlock-peer`. Times are milliseconds since the group began. */
import type { Cancel, Clock, Settings } from "./api.js";

/** `intervalMs` is Lamport's τ, the time between a board's stamps. */
export interface PeerSettings extends Settings {
  /** The ids whose stamps this board follows. Without it, all under the prefix. */
  neighbours?: string[];
  /** Lamport's μm: the least that a stamp takes to arrive. Overstated, it ratchets the group. */
  minDelayMs?: number;
  /** A clock that has run this long refuses a stamp that is further ahead than this. */
  jumpMaxMs?: number;
}

export interface Refusal {
  id: string;
  aheadMs: number;
}

/** `bounds()` never answers, `whenPast` throws, and the status is never `fault`. */
export type PeerClock = Clock & {
  on(this: void, event: "refused", fn: (this: void, refusal: Refusal) => void): Cancel;
};
