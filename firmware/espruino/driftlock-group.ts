/** The module `driftlock-group`. */
import { createGroups, joinGroup } from "../core/group/group.js";
import type { GroupState } from "../core/group/member.js";
import type { Group, GroupOptions } from "../core/group-api.js";
import type { OrderLink } from "../core/order/order.js";
import { port } from "./group-port.js";

const state: GroupState = createGroups(port);

exports.join = (order: OrderLink, name: string, options?: GroupOptions): Group =>
  joinGroup(state, order, name, options);
