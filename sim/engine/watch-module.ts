import type { Boot } from "../board/boot.js";
import type { Exports } from "../board/program.js";
import { watchGroups } from "../group/watch-groups.js";
import { watchMutexes } from "../mutex/watch-mutexes.js";
import { watchOrder } from "../order/order-watch.js";
import { watchJoins, watchSnapshots } from "../snapshot/watch-snapshots.js";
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
