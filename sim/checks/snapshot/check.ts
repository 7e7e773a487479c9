import { eventOf } from "../../boards/probe.js";
import type { Check } from "../common/check.js";
import { Recent } from "../common/recent.js";
import { GROUP_PROBE } from "../group/probe.js";
import { SNAPSHOT_PROBE } from "./probe.js";
import { type SnapshotRun, type SnapshotTrial, SnapshotWatch } from "./snapshot-watch.js";

const RECORDS_KEPT = 8192;

/** The promise that each snapshot is a consistent cut. */
export function checkSnapshots(trial: SnapshotTrial): Check {
  const run: SnapshotRun = {
    trial,
    sends: new Recent(RECORDS_KEPT),
    recordings: new Recent(RECORDS_KEPT),
  };
  return {
    probes: [GROUP_PROBE, SNAPSHOT_PROBE],
    told(node, told, from) {
      const event = eventOf(SNAPSHOT_PROBE, told, from);
      if (event?.kind !== "attached") return;
      node.bootObservers.push(new SnapshotWatch(run, node, event.id, event.group));
    },
  };
}
