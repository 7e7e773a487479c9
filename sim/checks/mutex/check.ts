/** Holds `driftlock-mutex` to exclusion, order and progress. It has no lease, so nothing is waived. */
import type { Clock } from "../../../firmware/core/api.js";
import { MEMBERS_MAX } from "../../../firmware/core/group/wire.js";
import type { Mutex } from "../../../firmware/core/mutex-api.js";
import type { Boot } from "../../boards/espruino/boot.js";
import { beforeClose } from "../common/before-close.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import { calmAt } from "../common/calm.js";
import { Holder, Locks } from "../group/exclusion.js";
import type { Wait } from "../group/progress.js";
import { tapLock } from "../group/tap-lock.js";
import type { Check, Trial } from "../common/check.js";
import type { BootObserver } from "../../engine/observer.js";

const STUCK_MS_MAX = 60_000;
const CHECK_PERIOD_MS = 1000;

type MutexTrial = Trial<"exclusion" | "progress">;
type Join = (order: unknown, name: string, ids: string[]) => Mutex;

/** What the members under one name share. */
interface Circle {
  locks: Locks;
  /** Those that are running, by id. */
  members: Map<string, MutexWatch>;
}

export function checkMutexes(trial: MutexTrial): Check {
  const circles = new Map<string, Circle>();
  return {
    moduleLoaded(node, moduleName, exports, boot) {
      if (moduleName !== "driftlock-mutex") return;
      const join = exports.join as Join;
      exports.join = ((order, name, ids) => {
        const mutex = join(order, name, ids);
        const circle = circles.get(name) ?? startCircle(trial);
        circles.set(name, circle);
        new MutexWatch(trial, node, boot, circle, [...ids]).tap(mutex);
        return mutex;
      }) satisfies Join;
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
  private readonly clock: Clock;
  private readonly holder: Holder;
  private readonly joinedMs: number;
  private readonly waits = new Set<Wait>();

  constructor(
    private readonly trial: MutexTrial,
    private readonly node: VirtualNode,
    boot: Boot,
    private readonly circle: Circle,
    private readonly ids: string[],
  ) {
    this.clock = boot.clock as Clock;
    this.holder = new Holder(trial, node, boot.time);
    this.joinedMs = node.localMs();
    circle.members.set(this.clock.id, this);
    node.bootObservers.push(this);
  }

  tap(mutex: Mutex): void {
    beforeClose(this.clock, () => this.stopping());
    tapLock(mutex, this.node, this.waits, (name, grant) => {
      const turn = { stamp: Math.floor(grant.token / MEMBERS_MAX), id: this.clock.id };
      this.holder.granted(this.circle.locks.named(name), grant, turn);
    });
  }

  stopping(): void {
    this.circle.members.delete(this.clock.id);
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
