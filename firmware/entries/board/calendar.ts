/** `driftlock/board/calendar`, for editors and type checkers. A build replaces it, as it does `board`. */
import type { Clock } from "../../core/api.js";
import type { Calendar } from "../../core/calendar-api.js";

export type * from "../../core/calendar-api.js";

/** The board's one `calendar`. */
export const attach: (clock: Clock) => Calendar = () => {
  throw new Error("driftlock/board/calendar runs only on a board.");
};
