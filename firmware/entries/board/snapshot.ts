/** `driftlock/board/snapshot`, for editors and type checkers. A build replaces it, as it does `board`. */
import type { Group } from "../../core/group-api.js";
import type { Order } from "../../core/order-api.js";
import type { Snapshots } from "../../core/snapshot-api.js";

export type * from "../../core/snapshot-api.js";

/** Once for a group. `getState` returns plain JSON, and `onMessage` hears other members' `send`. */
export const attach: <State, Data>(
  order: Order,
  group: Group,
  getState: () => State,
  onMessage: (data: Data, from: string) => void,
) => Snapshots<State, Data> = () => {
  throw new Error("driftlock/board/snapshot runs on a board.");
};
