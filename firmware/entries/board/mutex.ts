/** `driftlock/board/mutex`, for editors and type checkers. A build replaces it, as it does `board`. */
import type { Mutex } from "../../core/mutex-api.js";
import type { Order } from "../../core/order-api.js";

export type * from "../../core/mutex-api.js";

/** Every member must list the same `ids`, its own among them, in any order. */
export const join: (order: Order, name: string, ids: string[]) => Mutex = () => {
  throw new Error("driftlock/board/mutex runs on a board.");
};
