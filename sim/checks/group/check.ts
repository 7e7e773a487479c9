import { eventOf } from "../../boards/probe.js";
import type { Check } from "../common/check.js";
import { GroupRun, type GroupTrial } from "./group-run.js";
import { MemberWatch } from "./member-watch.js";
import { GROUP_PROBE } from "./probe.js";

/** Puts a watch on each group that a boot joins. */
export function checkGroups(trial: GroupTrial): Check {
  let run: GroupRun | undefined;
  return {
    probes: [GROUP_PROBE],
    told(node, told, from) {
      const event = eventOf(GROUP_PROBE, told, from);
      if (event?.kind !== "joined" || event.module !== "group") return;
      new MemberWatch((run ??= new GroupRun(trial, node)), node, from, event);
    },
    stored: (write) => run?.stored(write),
    copied: (backup) => run?.copied(backup),
    restored: (backup) => run?.restored(backup),
    published: (node, message) => run?.published(node, message),
  };
}
