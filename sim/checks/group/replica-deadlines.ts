/** What must happen to one boot's replica in time. It is judged each second. */
import { describeTurn } from "./exclusion.js";
import { AFTER_FAULT_MS } from "./progress.js";
import type { ReplicaWatch } from "./replica-watch.js";

export interface Moment {
  nowMs: number;
  /** How long it has been since then, with no fault, and beyond what a long lease adds. */
  stuckMs(sinceMs: number): number;
  leaseMs: number;
  /** A half-open link outlasts its fault, and nobody can tell a member that is cut off. */
  isSeated: boolean;
  /** Why the replica need not move. */
  mayBeRefused: boolean;
  awaitsUpgrade: boolean;
}

type Breach = [promise: "agreement" | "progress", message: string];

const LEASES_TO_TELL = 2;

export class ReplicaDeadlines {
  private position = 0;
  private movedAtMs: number;
  private differsSinceMs: number | undefined;
  private lacksSinceMs: number | undefined;

  constructor(
    private readonly watch: ReplicaWatch,
    nowMs: number,
  ) {
    this.movedAtMs = nowMs;
  }

  check(moment: Moment): Breach | undefined {
    return this.checkTelling(moment) ?? this.checkMoving(moment);
  }

  private checkTelling({ nowMs, stuckMs, leaseMs, isSeated }: Moment): Breach | undefined {
    const { name, untoldDifference, untoldLoss } = this.watch.check;
    this.differsSinceMs = untoldDifference && isSeated ? (this.differsSinceMs ?? nowMs) : undefined;
    this.lacksSinceMs = untoldLoss && (this.lacksSinceMs ?? nowMs);
    if (stuckMs(this.differsSinceMs ?? nowMs) > LEASES_TO_TELL * leaseMs) {
      const breach = `has differed from the others at command ${untoldDifference} for two leases`;
      return ["agreement", `${name} ${breach}, and its app has not been told`];
    }
    if (!untoldLoss || stuckMs(this.lacksSinceMs ?? nowMs) <= AFTER_FAULT_MS) return undefined;
    const subject = `the acknowledged command ${describeTurn(untoldLoss)} for ${name}`;
    return ["agreement", `${subject} has neither come back nor been reported lost`];
  }

  /** Being told is no excuse, unless the scenario's own faults are the cause. */
  private checkMoving(moment: Moment): Breach | undefined {
    const { check, jam } = this.watch;
    const { name, position, history, trouble = "" } = check;
    const { nowMs, stuckMs } = moment;
    const isExcused =
      position >= history.length ||
      moment.mayBeRefused ||
      (trouble.startsWith("old version") && moment.awaitsUpgrade) ||
      (trouble.startsWith("disagrees") && history.line.isBent);
    if (isExcused || position > this.position) this.movedAtMs = nowMs;
    this.position = position;
    if (stuckMs(this.movedAtMs) > AFTER_FAULT_MS) {
      const place = `at command ${position} of ${history.length} after 60 s without a fault`;
      return ["progress", `${name} is still ${place}${trouble && `: ${trouble}`}`];
    }
    if (!jam || stuckMs(jam.sinceMs) - (nowMs - jam.untilMs) <= AFTER_FAULT_MS) return undefined;
    return ["progress", `${name} is full: for 60 s its commands have failed with "log full"`];
  }
}
