/** `driftlock/board/order`, for editors and type checkers. A build replaces it, as it does `board`. */
import type { Clock } from "../../core/api.js";
import type { Order } from "../../core/order-api.js";

export type * from "../../core/order-api.js";

/** The board's one `order`. */
export const attach: (clock: Clock) => Order = () => {
  throw new Error('driftlock/board/order runs on a board. On a host, import "driftlock/client".');
};
