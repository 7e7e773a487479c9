/** The host's end of on-board.js. The probe of groups tells the rest: requests, grants and releases. */
import type { Probe } from "../../../boards/probe.js";

export type MemberEvent = { group: string } & (
  | { kind: "started"; lamport: number }
  /** These surround the handling of a frame. */
  | { kind: "frameIn"; text: string }
  | { kind: "frameDone" }
  /** It has written one, with or without a connection. */
  | { kind: "frameOut"; to: string; text: string }
  /** The app has called `lock`. */
  | { kind: "locking" }
);

/** Some module has moved the board's Lamport clock on, unless a full store has refused that. */
export interface Tick {
  kind: "tick";
  lamport: number;
  isRefused: boolean;
}

/** NodeMCU has no such module. */
export const MUTEX_PROBE: Probe<MemberEvent | Tick> = {
  path: "sim/results/report/mutex/on-board",
  modules: ["driftlock-order", "driftlock-mutex"],
  hasLuaTwin: false,
};
