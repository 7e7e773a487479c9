/** `driftlock/board/outbox`, for editors and type checkers. A build replaces it, as it does `board`. */
import type { Clock } from "../../core/api.js";
import type { Outbox } from "../../core/outbox-api.js";

export type * from "../../core/outbox-api.js";

/** The board's one `outbox`, which starts to deliver what earlier boots have left. */
export const open: (clock: Clock) => Outbox = () => {
  throw new Error("driftlock/board/outbox runs only on a board.");
};
