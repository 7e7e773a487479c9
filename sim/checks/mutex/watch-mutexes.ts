/** Holds `driftlock-mutex` to exclusion, order and progress. It has no lease, so nothing is waived. */
import type { Clock } from "../../../firmware/core/api.js";
import { MEMBERS_MAX } from "../../../firmware/core/group/wire.js";
import { MUTEX_TOPIC } from "../../../firmware/core/mutex/wire.js";
import type { Mutex } from "../../../firmware/core/mutex-api.js";
import { DEFAULT_PREFIX } from "../../../firmware/core/wire.js";
import type { Boot } from "../../boards/espruino/boot.js";
import type { Exports } from "../../boards/espruino/program.js";
import { beforeClose } from "../time/before-close.js";
import type { VirtualNode, Watcher } from "../../engine/virtual-node.js";
import type { World } from "../../engine/world.js";
import { calmAt } from "../group/calm.js";
import { Holder, Locks } from "../group/exclusion.js";
import type { Wait } from "../group/progress.js";
import { tapLock } from "../group/tap-lock.js";

export const MUTEX_PREFIX = DEFAULT_PREFIX + MUTEX_TOPIC;

const STUCK_MS_MAX = 60_000;
const CHECK_PERIOD_MS = 1000;

type Join = (order: unknown, name: string, ids: string[]) => Mutex;

/** What the members under one name share. */
export interface Circle {
  locks: Locks;
  /** Those that are running, by id. */
  members: Map<string, MutexWatch>;
}

export function watchMutexes(world: World, node: VirtualNode, exports: Exports, boot: Boot): void {
  const join = exports.join as Join;
  exports.join = ((order, name, ids) => {
    const mutex = join(order, name, ids);
    new MutexWatch(world, node, boot, circleOf(world, name), [...ids]).tap(mutex);
    return mutex;
  }) satisfies Join;
}

function circleOf(world: World, name: string): Circle {
  const known = world.circles.get(name);
  if (known) return known;
  const circle: Circle = { locks: new Locks(), members: new Map() };
  world.circles.set(name, circle);
  world.queue.every(CHECK_PERIOD_MS, () => {
    for (const member of circle.members.values()) member.checkProgress();
  });
  return circle;
}

class MutexWatch implements Watcher {
  private readonly clock: Clock;
  private readonly holder: Holder;
  private readonly joinedMs: number;
  private readonly waits = new Set<Wait>();

  constructor(
    private readonly world: World,
    private readonly node: VirtualNode,
    boot: Boot,
    private readonly circle: Circle,
    private readonly ids: string[],
  ) {
    this.clock = boot.clock as Clock;
    this.holder = new Holder(world, node, boot.time);
    this.joinedMs = node.localMs();
    circle.members.set(this.clock.id, this);
    node.watchers.push(this);
  }

  tap(mutex: Mutex): void {
    beforeClose(this.clock, () => this.stop());
    tapLock(mutex, this.node, this.waits, (name, grant) => {
      const turn = { stamp: Math.floor(grant.token / MEMBERS_MAX), id: this.clock.id };
      this.holder.granted(this.circle.locks.named(name), grant, turn);
    });
  }

  stop(): void {
    this.circle.members.delete(this.clock.id);
  }

  /** Requests may wait while a member is down, and while anyone holds the lock. */
  checkProgress(): void {
    const { world, circle } = this;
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
      world.violate("progress", this.node, message);
    }
  }
}
