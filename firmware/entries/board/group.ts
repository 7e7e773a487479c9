/** `driftlock/board/group`, for editors and type checkers. A build replaces it, as it does `board`. */
import type { Group, GroupOptions } from "../../core/group-api.js";
import type { Order } from "../../core/order-api.js";

export type * from "../../core/group-api.js";

/** Joins a group, once in a boot. */
export const join: (order: Order, name: string, options?: GroupOptions) => Group = () => {
  throw new Error('driftlock/board/group runs on a board. On a host, import "driftlock/client".');
};
