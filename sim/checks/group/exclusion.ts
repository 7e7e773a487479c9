/**
 * The exclusion promise, for any module whose grants look like a group's. `held()` is read around
 * each of its board's handlers, each second, and at the true instant of every other grant. As long
 * as it never turns true again, those readings cover every instant.
 */
import { formatMs } from "../common/reading.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { Trial } from "../common/check.js";
import type { BootObserver } from "../../engine/observer.js";
import type { ProbedGrant } from "./probe.js";

/** A request's place in the total order. */
export interface Turn {
  stamp: number;
  id: string;
  /** A restore starts the order afresh, since the gateway has lost what it had granted. */
  restores?: number;
}

export interface Lease {
  leaseMs: number;
  guardMs: number;
}

export interface NewGrant extends ProbedGrant {
  serial: number;
  token: number;
  holdMsMax?: number;
}

/** How many grants are kept, of each lock and of each board, once they have ended. */
const HOLDS_KEPT = 4;
/** What the module allows for. A `lost` that may have waited longer is dated by its wait. */
const LATENESS_MS_MAX = 20;
/** A callback that puts its board to sleep does not return either, and is read once more. */
const AFTER_THROW_MS_MAX = 1000;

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
  grant: NewGrant;
  /** `held()` was true from the first time to the second. */
  fromMs: number;
  untilMs: number;
  hasEnded: boolean;
  /** Until its holder releases it, or dies. */
  isOwedGuard: boolean;
  lostAtMs: number;
  /** Until the app's callback returns. */
  isInCallback: boolean;
}

/** One boot of a board that takes locks. Without a lease, nothing is ever waived. */
export class Holder implements BootObserver {
  private holds: Hold[] = [];
  private beyondToleranceAtMs = -Infinity;
  private isOn = true;

  constructor(
    private readonly trial: Trial<"exclusion">,
    private readonly node: VirtualNode,
    private readonly lease?: Lease,
  ) {
    node.bootObservers.push(this);
  }

  /**
   * Call it before the app sees the grant. Without a `turn`, the order is not judged. With a `floor`,
   * the token need be above no other.
   */
  granted(lock: Lock, grant: NewGrant, turn?: Turn, floor?: number): void {
    const hold: Hold = {
      holder: this,
      lock,
      grant,
      fromMs: this.node.localMs(),
      untilMs: -Infinity,
      hasEnded: false,
      isOwedGuard: this.lease !== undefined,
      lostAtMs: Infinity,
      isInCallback: this.lease !== undefined,
    };
    const kept = withRecent(this.holds, hold);
    for (const old of this.holds) if (!kept.includes(old)) old.grant.forget();
    this.holds = kept;
    this.peek(hold);
    // A handler that busy-waits runs ahead of the other boards.
    this.trial.world.queue.atOrNow(hold.fromMs, () => {
      for (const other of lock.holds) this.judgePair(other, hold);
      this.judgeOrder(lock, grant.token, turn, floor);
      lock.holds = withRecent(lock.holds, hold);
    });
  }

  /** The app has read `held()`. Only a grant that has ended is ever forgotten. */
  asked(name: string, serial: number, isHeld: boolean): void {
    const hold = this.holdOf(serial);
    if (hold) this.see(hold, isHeld);
    else if (isHeld) this.revived(name);
  }

  returned(serial: number): void {
    const hold = this.holdOf(serial);
    if (hold) hold.isInCallback = false;
  }

  releasing(serial: number): void {
    const hold = this.holdOf(serial);
    if (hold && this.peek(hold)) hold.isOwedGuard = false;
  }

  released(serial: number): void {
    const hold = this.holdOf(serial);
    if (hold && !this.peek(hold)) hold.grant.loosen();
  }

  lost(serial: number): void {
    const hold = this.holdOf(serial);
    if (!hold) return;
    const nowMs = this.node.localMs();
    const { restedUntilMs } = this.node.load;
    hold.lostAtMs = nowMs - restedUntilMs > LATENESS_MS_MAX ? restedUntilMs : nowMs;
    this.released(serial);
  }

  inspect(): void {
    if (!this.node.isWithinTolerance()) this.beyondToleranceAtMs = this.node.localMs();
    for (const hold of this.holds) if (this.peek(hold)) this.judgeLength(hold);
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
    return this.isOn && this.see(hold, hold.grant.held());
  }

  private see(hold: Hold, isHeld: boolean): boolean {
    if (!isHeld) hold.hasEnded = true;
    else if (hold.hasEnded) this.revived(hold.lock.name);
    else hold.untilMs = this.node.localMs();
    hold.lock.heldAtMs = Math.max(hold.lock.heldAtMs, hold.untilMs);
    return isHeld;
  }

  private holdOf(serial: number): Hold | undefined {
    return this.holds.find(({ grant }) => grant.serial === serial);
  }

  private revived(name: string): void {
    this.violate(`held() of ${name} turned true again`);
  }

  private judgeLength({ lock, grant, fromMs, untilMs, isInCallback }: Hold): void {
    const { holdMsMax = Infinity } = grant;
    if (isInCallback && untilMs - fromMs > AFTER_THROW_MS_MAX && !this.node.time.isHeldUp()) {
      this.violate(`held() of ${lock.name} is still true after its callback threw`);
    }
    if (untilMs - fromMs > holdMsMax + LATENESS_MS_MAX && this.beyondToleranceAtMs < fromMs) {
      this.violate(`held() of ${lock.name} is still true after its holdMsMax of ${holdMsMax}`);
    }
  }

  private judgePair(earlier: Hold, { lock, fromMs }: Hold): void {
    const { holder } = earlier;
    const { node, lease } = holder;
    if (node === this.node && holder.holds.includes(earlier)) holder.peek(earlier);
    else if (holder.isOn && !earlier.hasEnded) node.inspect();
    if (this.isWaived || holder.isWaived) return;
    if (earlier.untilMs > fromMs || !earlier.hasEnded) {
      this.violate(`${lock.name} was granted while held() was true on ${node.id}`);
    }
    if (!lease || !earlier.isOwedGuard || node === this.node) return;
    // A `lost` that is still waiting for the interpreter fell due after the board's last rest.
    const isWaiting = earlier.lostAtMs === Infinity && node.time.isHeldUp();
    const warningMs = fromMs - (isWaiting ? node.load.restedUntilMs : earlier.lostAtMs);
    if (warningMs >= lease.guardMs) return;
    const when = isWaiting || warningMs < 0 ? "before" : `only ${formatMs(warningMs)} after`;
    this.violate(`${lock.name} was granted ${when} lost fired on ${node.id}`);
  }

  private judgeOrder(lock: Lock, token: number, turn?: Turn, floor = lock.highestToken): void {
    const { name, lastTurn } = lock;
    lock.highestToken = Math.max(lock.highestToken, token);
    if (token <= floor && !this.isWaived) {
      this.violate(`the token of ${name} went from ${floor} to ${token}`);
    }
    if (!turn) return;
    if (!lastTurn || lastTurn.restores !== turn.restores || compareTurns(lastTurn, turn) < 0) {
      lock.lastTurn = turn;
    } else if (!this.isWaived) {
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
