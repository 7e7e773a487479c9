import type { Boot } from "../boards/espruino/boot.js";
import type { Exports } from "../boards/espruino/program.js";
import { watchGroups } from "../checks/group/watch-groups.js";
import { watchMutexes } from "../checks/mutex/watch-mutexes.js";
import { watchOrder } from "../checks/order/order-watch.js";
import { watchJoins, watchSnapshots } from "../checks/snapshot/watch-snapshots.js";
import type { VirtualNode } from "./virtual-node.js";
import type { World } from "./world.js";

/** Puts the checks of a firmware module's promises between it and the script that loaded it. */
export function watchModule(
  world: World,
  node: VirtualNode,
  name: string,
  exports: Exports,
  boot: Boot,
): void {
  switch (name) {
    case "driftlock-order":
      return watchOrder(world, node, exports, boot.time);
    case "driftlock-group":
      watchJoins(exports, boot);
      return watchGroups(world, node, exports, boot);
    case "driftlock-snapshot":
      return watchSnapshots(world, node, exports, boot);
    case "driftlock-mutex":
      return watchMutexes(world, node, exports, boot);
  }
}
