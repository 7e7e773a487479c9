/** Every check. To add one, give it a folder, and a line in `CHECKS`. */
import type { World } from "../engine/world.js";
import { checkApps } from "./app/check.js";
import type { Check, SeenClock, Trial } from "./common/check.js";
import { checkDelivery } from "./delivery/check.js";
import { checkGroups } from "./group/check.js";
import { checkMemory } from "./memory/check.js";
import { checkMutexes } from "./mutex/check.js";
import { checkOrder } from "./order/check.js";
import { checkOverload } from "./overload/check.js";
import { checkPeers } from "./peer/check.js";
import { checkSnapshots } from "./snapshot/check.js";
import { checkTime } from "./time/check.js";

/** The first two fill `Trial.clocks`. A later check's probe wraps the earlier ones'. */
const CHECKS = [
  checkTime,
  checkPeers,
  checkApps,
  checkMemory,
  checkOverload,
  checkDelivery,
  checkOrder,
  checkSnapshots,
  checkGroups,
  checkMutexes,
] as const;

export type PromiseName = Parameters<Parameters<(typeof CHECKS)[number]>[0]["violate"]>[0];

/** Each check takes its own. */
export type CheckOptions = Parameters<typeof checkOrder>[1];

export interface Violation {
  promise: PromiseName;
  node: string;
  /** Seconds since the start of the run. */
  atS: number;
  message: string;
}

/** One run's checks, and what they found. */
export class Checks {
  readonly clocks: SeenClock[];
  readonly observers: Check[];
  /** One for each promise and node, so that a lasting breach does not fill the memory. */
  private readonly firstViolations = new Map<string, Violation>();

  constructor(world: World, options: CheckOptions) {
    this.clocks = world.nodes.map(() => ({ judge: undefined, skewMsMax: null }));
    const trial: Trial<PromiseName> = {
      world,
      clocks: this.clocks,
      violate: (promise, node, message, atMs = node.localMs()) => {
        const key = `${promise} ${node.id}`;
        if (this.firstViolations.has(key)) return;
        this.firstViolations.set(key, { promise, node: node.id, atS: atMs / 1000, message });
      },
    };
    this.observers = CHECKS.flatMap((start) => start(trial, options) ?? []);
  }

  violations(): Violation[] {
    // A board that cannot keep up makes no progress either, and only the cause is worth telling.
    const isSymptom = ({ promise, node, atS }: Violation): boolean =>
      (promise === "progress" || promise === "delivery") &&
      atS >= (this.firstViolations.get(`overload ${node}`)?.atS ?? NaN);
    return [...this.firstViolations.values()]
      .filter((violation) => !isSymptom(violation))
      .sort((a, b) => a.atS - b.atS);
  }

  findings(): object {
    return Object.assign({}, ...this.observers.map((check) => check.findings?.()));
  }
}
