/**
 * The exclusion promise, for any module whose grants look like a group's. `held()` is read around
 * each of its board's handlers, each second, and at the true instant of every other grant. As long
 * as it never turns true again, those readings cover every instant.
 */
import type { Grant } from "../../../firmware/core/group-api.js";
import type { LocalTime } from "../../boards/espruino/local-time.js";
import { formatMs } from "../common/reading.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { Trial } from "../common/check.js";
import type { BootObserver } from "../../engine/observer.js";

/** A request's place in the total order. */
export interface Turn {
  stamp: number;
  id: string;
}

export interface Lease {
  leaseMs: number;
  guardMs: number;
}

/** A grant with no lease needs neither `token` nor `on`. */
export type WatchedGrant = Pick<Grant, "held" | "release"> & Partial<Grant>;

/** How many grants are kept, of each lock and of each board, once they have ended. */
const HOLDS_KEPT = 4;

export function compareTurns(a: Turn, b: Turn): number {
  return a.stamp - b.stamp || Number(a.id > b.id) - Number(a.id < b.id);
}

export function describeTurn({ stamp, id }: Turn): string {
  return `(${stamp}, ${id})`;
}

/** One lock, as all of a run's boards share it. */
class Lock {
  /** The last true time at which anyone was seen to hold it. */
  heldAtMs = -Infinity;
  holds: Hold[] = [];
  highestToken = -Infinity;
  lastTurn: Turn | undefined;

  constructor(readonly name: string) {}
}

export class Locks {
  private readonly byName = new Map<string, Lock>();

  named(name: string): Lock {
    if (!this.byName.has(name)) this.byName.set(name, new Lock(name));
    return this.byName.get(name) as Lock;
  }
}

interface Hold {
  holder: Holder;
  lock: Lock;
  held: () => boolean;
  /** `held()` was true from the first time to the second. */
  fromMs: number;
  untilMs: number;
  hasEnded: boolean;
  /** Until its holder releases it, hears `lost` late through no fault of the module, or dies. */
  isOwedGuard: boolean;
  lostAtMs: number;
}

/** One boot of a board that takes locks. Without a lease, nothing is ever waived. */
export class Holder implements BootObserver {
  private holds: Hold[] = [];
  private beyondToleranceAtMs = -Infinity;
  private isOn = true;

  constructor(
    private readonly trial: Trial<"exclusion">,
    private readonly node: VirtualNode,
    private readonly time: LocalTime,
    private readonly lease?: Lease,
  ) {
    node.bootObservers.push(this);
  }

  /** Call it before the app sees the grant. Without a `turn`, the order is not judged. */
  granted(lock: Lock, grant: WatchedGrant, turn?: Turn): void {
    const { held, release, token } = grant;
    const hold: Hold = {
      holder: this,
      lock,
      held: () => held.call(grant),
      fromMs: this.node.localMs(),
      untilMs: -Infinity,
      hasEnded: false,
      isOwedGuard: this.lease !== undefined,
      lostAtMs: Infinity,
    };
    grant.held = () => this.see(hold, hold.held());
    grant.release = () => {
      if (this.peek(hold)) hold.isOwedGuard = false;
      release.call(grant);
      this.peek(hold);
    };
    grant.on?.("lost", () => {
      hold.lostAtMs = this.node.localMs();
      if (this.node.time.isHeldUp()) hold.isOwedGuard = false;
    });
    this.holds = withRecent(this.holds, hold);
    this.peek(hold);
    // A handler that busy-waits runs ahead of the other boards.
    this.trial.world.queue.atOrNow(hold.fromMs, () => {
      for (const other of lock.holds) this.judgePair(other, hold);
      this.judgeOrder(lock, token, turn);
      lock.holds = withRecent(lock.holds, hold);
    });
  }

  inspect(): void {
    if (!this.node.isWithinTolerance()) this.beyondToleranceAtMs = this.node.localMs();
    for (const hold of this.holds) this.see(hold, hold.held());
  }

  stopping(): void {
    for (const hold of this.holds) {
      this.peek(hold);
      hold.hasEnded = true;
      hold.isOwedGuard = false;
    }
    this.isOn = false;
  }

  /** An oscillator's excursion can stretch only the lease that it falls in. */
  get isWaived(): boolean {
    const sinceMs = this.trial.world.queue.nowMs - this.beyondToleranceAtMs;
    return this.lease !== undefined && sinceMs <= this.lease.leaseMs;
  }

  private peek(hold: Hold): boolean {
    return this.isOn && this.see(hold, this.time.peek(hold.held));
  }

  private see(hold: Hold, isHeld: boolean): boolean {
    if (!isHeld) hold.hasEnded = true;
    else if (hold.hasEnded) this.violate(`held() of ${hold.lock.name} turned true again`);
    else hold.untilMs = this.node.localMs();
    hold.lock.heldAtMs = Math.max(hold.lock.heldAtMs, hold.untilMs);
    return isHeld;
  }

  private judgePair(earlier: Hold, { lock, fromMs }: Hold): void {
    const { holder } = earlier;
    const { node, lease } = holder;
    if (node === this.node) holder.peek(earlier);
    else if (holder.isOn && !earlier.hasEnded) node.inspect();
    if (this.isWaived || holder.isWaived) return;
    if (earlier.untilMs > fromMs || !earlier.hasEnded) {
      this.violate(`${lock.name} was granted while held() was true on ${node.id}`);
    }
    if (!lease || !earlier.isOwedGuard || node === this.node) return;
    const warningMs = fromMs - earlier.lostAtMs;
    if (warningMs >= lease.guardMs || (warningMs < 0 && node.time.isHeldUp())) return;
    const when = warningMs < 0 ? "before" : `only ${formatMs(warningMs)} after`;
    this.violate(`${lock.name} was granted ${when} lost fired on ${node.id}`);
  }

  private judgeOrder(lock: Lock, token: number | undefined, turn: Turn | undefined): void {
    const { name, highestToken, lastTurn } = lock;
    if (token !== undefined && token > highestToken) lock.highestToken = token;
    else if (token !== undefined && !this.isWaived) {
      this.violate(`the token of ${name} went from ${highestToken} to ${token}`);
    }
    if (!turn) return;
    if (!lastTurn || compareTurns(lastTurn, turn) < 0) lock.lastTurn = turn;
    else if (!this.isWaived) {
      this.violate(`${name} was granted to ${describeTurn(turn)} after ${describeTurn(lastTurn)}`);
    }
  }

  private violate(message: string): void {
    this.trial.violate("exclusion", this.node, message);
  }
}

function withRecent(holds: Hold[], newest: Hold): Hold[] {
  const keptFrom = holds.length - HOLDS_KEPT;
  return [...holds.filter((hold, index) => !hold.hasEnded || index >= keptFrom), newest];
}
