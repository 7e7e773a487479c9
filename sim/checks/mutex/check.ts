/** Holds `driftlock-mutex` to exclusion, order and progress. It has no lease, so nothing is waived. */
import { MEMBERS_MAX } from "../../../firmware/core/group/wire.js";
import { eventOf, type ProbeEvent, type RunningProbe } from "../../boards/probe.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import { calmAt } from "../common/calm.js";
import { Holder, Locks } from "../group/exclusion.js";
import type { Wait } from "../group/progress.js";
import { LockWatch } from "../group/lock-watch.js";
import { GROUP_PROBE, isAbout, type Joined } from "../group/probe.js";
import type { Check, Trial } from "../common/check.js";
import type { BootObserver } from "../../engine/observer.js";

const STUCK_MS_MAX = 60_000;
const CHECK_PERIOD_MS = 1000;

type MutexTrial = Trial<"exclusion" | "progress">;

/** What the members under one name share. */
interface Circle {
  locks: Locks;
  /** Those that are running, by id. */
  members: Map<string, MutexWatch>;
}

export function checkMutexes(trial: MutexTrial): Check {
  const circles = new Map<string, Circle>();
  return {
    probes: [GROUP_PROBE],
    told(node, told, from) {
      const event = eventOf(GROUP_PROBE, told, from);
      if (event?.kind !== "joined" || event.module !== "mutex") return;
      const circle = circles.get(event.group) ?? startCircle(trial);
      circles.set(event.group, circle);
      new MutexWatch(trial, node, from, circle, event);
    },
  };
}

function startCircle({ world }: MutexTrial): Circle {
  const circle: Circle = { locks: new Locks(), members: new Map() };
  world.queue.every(CHECK_PERIOD_MS, () => {
    for (const member of circle.members.values()) member.checkProgress();
  });
  return circle;
}

class MutexWatch implements BootObserver {
  private readonly ids: string[];
  private readonly joinedMs: number;
  private readonly waits = new Set<Wait>();
  private readonly locks: LockWatch;

  constructor(
    private readonly trial: MutexTrial,
    private readonly node: VirtualNode,
    probe: RunningProbe,
    private readonly circle: Circle,
    private readonly joined: Joined,
  ) {
    const holder = new Holder(trial, node);
    this.ids = [...(joined.ids as string[])];
    this.joinedMs = node.localMs();
    this.locks = new LockWatch(node, probe, holder, this.waits, (name, grant) => {
      const turn = { stamp: Math.floor(grant.token / MEMBERS_MAX), id: joined.id };
      holder.granted(circle.locks.named(name), grant, turn);
    });
    circle.members.set(joined.id, this);
    node.bootObservers.push(this);
  }

  told(_node: VirtualNode, told: ProbeEvent, from: RunningProbe): void {
    const event = eventOf(GROUP_PROBE, told, from);
    if (event?.kind === "closing") this.stopping();
    if (event && isAbout(this.joined, event)) this.locks.hear(event);
  }

  stopping(): void {
    this.circle.members.delete(this.joined.id);
  }

  /** Requests may wait while a member is down, and while anyone holds the lock. */
  checkProgress(): void {
    const { circle } = this;
    const { world, violate } = this.trial;
    const { nowMs } = world.queue;
    for (const { name, sinceMs } of this.waits) {
      if (nowMs - sinceMs <= STUCK_MS_MAX) continue;
      // That reads `held()` on a board to which nothing has happened.
      for (const { node } of circle.members.values()) node.catchUp();
      const joinedMs = this.ids.map((id) => circle.members.get(id)?.joinedMs ?? nowMs);
      const calmMs = calmAt(world.scenario.faults, nowMs).sinceMs;
      if (nowMs - Math.max(circle.locks.named(name).heldAtMs, calmMs, ...joinedMs) <= STUCK_MS_MAX)
        continue;
      const message = `a request for ${name} still waits after 60 s with every member up`;
      violate("progress", this.node, message);
    }
  }
}
