/** `driftlock/board/peer`, for editors and type checkers. A build replaces it, as it does `board`. */
import type { PeerClock, PeerSettings } from "../../core/peer-api.js";

export type * from "../../core/peer-api.js";

/** Connects with the stored settings. `overrides` replaces any of them. */
export const connect: (overrides?: Partial<PeerSettings>) => PeerClock = () => {
  throw new Error(
    'driftlock/board/peer runs on a board. Use "driftlock build" or "driftlock sim".',
  );
};
