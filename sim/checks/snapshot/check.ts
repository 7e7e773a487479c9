import type { Clock } from "../../../firmware/core/api.js";
import type { Boot } from "../../boards/espruino/boot.js";
import type { Exports } from "../../boards/espruino/program.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { Check } from "../common/check.js";
import { Recent } from "../common/recent.js";
import { type Api, type SnapshotRun, type SnapshotTrial, SnapshotWatch } from "./snapshot-watch.js";
import { Traffic } from "./traffic.js";

type Attach = (order: unknown, group: object, getState: unknown, onMessage: unknown) => Api;
type Join = (order: unknown, name: string, options?: object) => object;

const RECORDS_KEPT = 8192;

const joined = new WeakMap<object, { name: string; traffic: Traffic }>();

/** The promise that each snapshot is a consistent cut. */
export function checkSnapshots(trial: SnapshotTrial): Check {
  const run: SnapshotRun = {
    trial,
    sends: new Recent(RECORDS_KEPT),
    recordings: new Recent(RECORDS_KEPT),
  };
  return {
    moduleLoaded(node, name, exports, boot) {
      if (name === "driftlock-group") watchJoins(exports, boot);
      if (name === "driftlock-snapshot") watchSnapshots(run, node, exports, boot);
    },
  };
}

/** A group subscribes as it joins, which is before the app can attach snapshots to it. */
function watchJoins(exports: Exports, boot: Boot): void {
  const join = exports.join as Join;
  let traffic: Traffic | undefined;
  exports.join = ((order, name, options) => {
    traffic ??= new Traffic(boot.clock as Clock);
    const group = join(order, name, options);
    joined.set(group, { name, traffic });
    return group;
  }) satisfies Join;
}

function watchSnapshots(run: SnapshotRun, node: VirtualNode, exports: Exports, boot: Boot): void {
  const attach = exports.attach as Attach;
  exports.attach = ((order, group, getState, onMessage) => {
    const found = joined.get(group);
    if (!found || typeof getState !== "function" || typeof onMessage !== "function") {
      return attach(order, group, getState, onMessage);
    }
    const watch = new SnapshotWatch(run, node, boot, found.name, found.traffic);
    const api = attach(
      order,
      group,
      () => watch.recorded(getState as () => unknown),
      (data: unknown, from: string) => {
        watch.received(data, from);
        onMessage(data, from);
      },
    );
    watch.tap(api);
    return api;
  }) satisfies Attach;
}
