/** Gives each boot's clock a judge, and shows it the truth whenever the board can be read. */
import type { Clock, Settings } from "../../../firmware/core/api.js";
import type { Realm } from "../../boards/espruino/realm.js";
import type { ServedTime } from "../../engine/served-time.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { Check, Trial } from "../common/check.js";
import { type Reading, readClock } from "../common/reading.js";

export type TimePromise = "bounds" | "monotonic" | "honest" | "progress";

export interface Truth {
  settings: Settings;
  resolutionMs: number;
  /** The true time at which the script called `connect()`. */
  startedMs: number;
  served: ServedTime;
  /** Whether a `drift` fault ever strikes the board. */
  isDrifted: boolean;
  violate(promise: TimePromise, message: string): void;
}

interface ClockJudge {
  readonly reading: Reading;
  readonly isWaived: boolean;
  observe(trueMs: number, rawMs: number, ratePpm: number, isUnderFault: boolean): void;
}

export class ClockWatch<Judge extends ClockJudge> implements Check {
  constructor(
    private readonly timeTrial: Trial<TimePromise>,
    private readonly Judge: new (clock: Clock, readInto: typeof readClock, truth: Truth) => Judge,
  ) {}

  clockStarted(node: VirtualNode, clock: Clock, settings: Settings, realm: Realm): void {
    const { world, clocks, violate } = this.timeTrial;
    clocks[node.index].judge = new this.Judge(clock, realm.adopt(readClock), {
      settings,
      resolutionMs: node.oscillator.resolutionMs,
      startedMs: node.localMs(),
      served: world.gateway.served,
      isDrifted: world.scenario.faults.some(
        (fault) => fault.kind === "drift" && fault.nodeIds.includes(node.id),
      ),
      violate: (promise, message) => violate(promise, node, message),
    });
  }

  inspect(node: VirtualNode): void {
    const judge = this.judgeOf(node.index);
    if (!judge) return;
    // The node has just settled its work.
    const localMs = node.time.localMs();
    const ratePpm = node.oscillator.ratePpmAt(localMs);
    judge.reading.untimedMs = node.untimedMs;
    judge.observe(localMs, node.time.rawMs(), ratePpm, node.faultCount > 0);
  }

  stopping(node: VirtualNode): void {
    this.timeTrial.clocks[node.index].judge = undefined;
  }

  /** The present boot's, by the node's place. */
  protected judgeOf(index: number): Judge | undefined {
    return this.timeTrial.clocks[index].judge as Judge | undefined;
  }
}
