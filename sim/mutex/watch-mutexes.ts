/** Holds `driftlock-mutex` to exclusion, order and progress. It has no lease, so nothing is waived. */
import type { Clock } from "../../firmware/core/api.js";
import { MEMBERS_MAX } from "../../firmware/core/group/wire.js";
import { MUTEX_TOPIC } from "../../firmware/core/mutex/wire.js";
import type { Mutex } from "../../firmware/core/mutex-api.js";
import { DEFAULT_PREFIX } from "../../firmware/core/wire.js";
import type { Boot } from "../board/boot.js";
import type { Module } from "../board/program.js";
import type { VirtualNode, Watcher } from "../engine/virtual-node.js";
import type { World } from "../engine/world.js";
import { calmAt } from "../group/calm.js";
import { Holder, Lock } from "../group/exclusion.js";

export const MUTEX_PREFIX = DEFAULT_PREFIX + MUTEX_TOPIC;

const STUCK_MS_MAX = 60_000;
const CHECK_PERIOD_MS = 1000;

type Join = (order: unknown, name: string, ids: string[]) => Mutex;

/** What the members under one name share. */
interface Circle {
  locks: Map<string, Lock>;
  /** Those that are running, by id. */
  members: Map<string, MemberWatch>;
}

const circlesOf = new WeakMap<World, Map<string, Circle>>();

export function watchMutexes(
  world: World,
  node: VirtualNode,
  exports: Module["exports"],
  boot: Boot,
): void {
  const join = exports.join as Join;
  exports.join = ((order, name, ids) => {
    const mutex = join(order, name, ids);
    new MemberWatch(world, node, boot, circleOf(world, name), [...ids]).tap(mutex);
    return mutex;
  }) satisfies Join;
}

function circleOf(world: World, name: string): Circle {
  const circles = circlesOf.get(world) ?? new Map<string, Circle>();
  const known = circles.get(name);
  if (known) return known;
  const circle: Circle = { locks: new Map(), members: new Map() };
  circlesOf.set(world, circles.set(name, circle));
  world.queue.every(CHECK_PERIOD_MS, () => {
    for (const member of circle.members.values()) member.checkProgress();
  });
  return circle;
}

class MemberWatch implements Watcher {
  private readonly clock: Clock;
  private readonly holder: Holder;
  private readonly joinedMs: number;
  private readonly waits = new Set<{ lock: Lock; sinceMs: number }>();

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
    const { clock, circle, waits } = this;
    const { lock: request } = mutex;
    const { close } = clock;
    clock.close = (options, fn) => {
      this.stop();
      close.call(clock, options, fn);
    };
    mutex.lock = (name, fn, options) => {
      if (typeof fn !== "function") return request(name, fn, options);
      const lock = circle.locks.get(name) ?? new Lock(name);
      const wait = { lock, sinceMs: this.node.localMs() };
      const onGrant: typeof fn = (grant) => {
        waits.delete(wait);
        const stamp = Math.floor(grant.token / MEMBERS_MAX);
        this.holder.granted(lock, grant, { stamp, id: clock.id });
        fn(grant);
      };
      const cancel = request(name, onGrant, {
        ...options,
        onFail: (error) => {
          waits.delete(wait);
          options?.onFail?.(error);
        },
      });
      circle.locks.set(name, lock);
      waits.add(wait);
      return () => {
        waits.delete(wait);
        cancel();
      };
    };
  }

  stop(): void {
    this.circle.members.delete(this.clock.id);
  }

  /** Requests may wait while a member is down, and while anyone holds the lock. */
  checkProgress(): void {
    const { world, circle } = this;
    const { nowMs } = world.queue;
    for (const { lock, sinceMs } of this.waits) {
      if (nowMs - sinceMs <= STUCK_MS_MAX) continue;
      // That reads `held()` on a board to which nothing has happened.
      for (const { node } of circle.members.values()) node.catchUp();
      const joinedMs = this.ids.map((id) => circle.members.get(id)?.joinedMs ?? nowMs);
      const calmMs = calmAt(world.scenario.faults, nowMs).sinceMs;
      if (nowMs - Math.max(lock.heldAtMs, calmMs, ...joinedMs) <= STUCK_MS_MAX) continue;
      const message = `a request for ${lock.name} still waits after 60 s with every member up`;
      world.violate("progress", this.node, message);
    }
  }
}
