/** `driftlock/board/pins`, for editors and type checkers. A build replaces it, as it does `board`. */
import type { Clock } from "../../core/api.js";
import type { Pins } from "../../core/pins-api.js";

export type * from "../../core/pins-api.js";

/** The board's one `pins`. */
export const attach: (clock: Clock) => Pins = () => {
  throw new Error("driftlock/board/pins runs only on a board.");
};
