/** The module `driftlock-snapshot`: Chandy and Lamport's consistent cuts, on a group. */
import type { GroupLink } from "../core/group/group.js";
import type { OrderLink } from "../core/order/order.js";
import { attachSnapshots } from "../core/snapshot/snapshot.js";
import type { Station } from "../core/snapshot/station.js";
import type { Snapshots } from "../core/snapshot-api.js";
import { port } from "./group-port.js";

exports.attach = (
  order: OrderLink,
  group: GroupLink,
  getState: Station["getState"],
  onMessage: Station["onMessage"],
): Snapshots<unknown, unknown> => attachSnapshots(port, order, group, getState, onMessage);
