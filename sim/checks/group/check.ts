/** Puts a watch on each group that one boot joins. */
import type { Clock } from "../../../firmware/core/api.js";
import { COMMAND, MEMBER_TOPIC, type MemberMessage } from "../../../firmware/core/group/wire.js";
import type { Group, GroupOptions } from "../../../firmware/core/group-api.js";
import type { Boot } from "../../boards/espruino/boot.js";
import type { Exports } from "../../boards/espruino/program.js";
import { beforeClose } from "../common/before-close.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import { GroupRun, type GroupTrial } from "./group-run.js";
import { MemberWatch } from "./member-watch.js";
import { LEASE_MS_DEFAULT } from "./progress.js";
import type { Check } from "../common/check.js";

const GUARD_MS_DEFAULT = 500;

type Join = (order: unknown, name: string, options?: GroupOptions) => Group;

export function checkGroups(trial: GroupTrial): Check {
  let run: GroupRun | undefined;
  const startRun = (): GroupRun => (run ??= new GroupRun(trial));
  return {
    moduleLoaded(node, name, exports, boot) {
      if (name === "driftlock-group") watchGroups(startRun, node, exports, boot);
    },
    stored: (write) => run?.stored(write),
  };
}

function watchGroups(
  startRun: () => GroupRun,
  node: VirtualNode,
  exports: Exports,
  boot: Boot,
): void {
  const join = exports.join as Join;
  const members = new Map<string, MemberWatch>();
  exports.join = ((order, name, options) => {
    const group = join(order, name, options);
    const clock = boot.clock as Clock;
    const run = startRun();
    const member = new MemberWatch(run, node, boot, clock.id, run.ledger(name), {
      leaseMs: options?.leaseMs ?? LEASE_MS_DEFAULT,
      guardMs: options?.guardMs ?? GUARD_MS_DEFAULT,
    });
    member.tapLocks(group);
    member.tapReplicas(group);
    if (members.size === 0) tapClock(clock, members);
    members.set(name, member);
    return group;
  }) satisfies Join;
}

function tapClock(clock: Clock, members: Map<string, MemberWatch>): void {
  const { publish } = clock;
  const memberTopic = clock.prefix + MEMBER_TOPIC + clock.id;
  clock.publish = (topic, text, ...rest) => {
    const isSent = publish(topic, text, ...rest);
    // Most messages carry no operation.
    if (!isSent || topic !== memberTopic || !text.endsWith("]]")) return isSent;
    const [, group, , , , , , stamp, operation] = JSON.parse(text) as MemberMessage;
    if (operation === 0 || operation[1] !== COMMAND) return isSent;
    members.get(group)?.commandSent(operation[0], stamp, operation[2], operation[3] as string);
    return isSent;
  };
  beforeClose(clock, () => {
    for (const { progress } of members.values()) progress.closed();
  });
}
