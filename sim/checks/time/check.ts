import type { Message, Origin } from "../../engine/broker.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { Check, Trial } from "../common/check.js";
import { ClockWatch, type TimePromise } from "./clock-watch.js";
import { Judge } from "./judge.js";

/** The promises of a clock that follows the gateway. */
export function checkTime(trial: Trial<TimePromise>): Check | undefined {
  return trial.world.scenario.peers ? undefined : new TimeWatch(trial, Judge);
}

class TimeWatch extends ClockWatch<Judge> {
  delivered(node: VirtualNode, { origin }: Message): void {
    if (!origin.isTimeReply) return;
    node.catchUp();
    this.judgeOf(node.index)?.replyDelivered(origin.sentMs, node.localMs(), origin.isDuplicate);
  }

  audited(node: VirtualNode, request: Origin, failed: boolean): void {
    if (!request.isDuplicate) this.judgeOf(node.index)?.audited(request.sentMs, failed);
  }
}
