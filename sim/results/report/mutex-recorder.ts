/** Follows the members of a few mutexes, those that fail first of all. */
import type { Stamp } from "../../../firmware/core/order-api.js";
import { eventOf, type ProbeEvent, type RunningProbe } from "../../boards/probe.js";
import { GROUP_PROBE, type Joined, type LockEvent } from "../../checks/group/probe.js";
import { ORDER_PROBE, type OrderEvent } from "../../checks/order/probe.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import type { Excerpt } from "./page-data.js";
import type { PartContext, PartRecorder } from "./part.js";
import { History } from "./mutex/history.js";
import { MemberTrace, type NewStep } from "./mutex/member-trace.js";
import { MUTEX_PROBE } from "./mutex/probe.js";
import type { ReportMutex } from "./mutex/steps.js";

const FILE_BYTES_MAX = 400_000;
const MUTEXES_MAX = 3;
const GIVING_UP = /^driftlock: (\S+): (timeout|closed)$/;

export class MutexRecorder implements PartRecorder<Excerpt<ReportMutex>> {
  readonly probes = [ORDER_PROBE, GROUP_PROBE, MUTEX_PROBE];
  private readonly histories = new Map<string, History | undefined>();
  private readonly tracesByNode = new Map<VirtualNode, Map<string, MemberTrace>>();

  constructor(private readonly context: PartContext) {}

  told(node: VirtualNode, told: ProbeEvent, from: RunningProbe): void {
    const traces = this.tracesByNode.get(node);
    const inside = eventOf(MUTEX_PROBE, told, from);
    if (inside?.kind === "tick") return traces?.forEach((trace) => trace.ticked(inside));
    if (inside) return traces?.get(inside.group)?.hear(inside);
    const stamp = traces && stampIn(eventOf(ORDER_PROBE, told, from));
    if (stamp) return traces.forEach((trace) => trace.stamped(stamp.lamport));
    const event = eventOf(GROUP_PROBE, told, from);
    if (!event || !("module" in event) || event.module !== "mutex") return;
    if (event.kind === "joined") this.join(node, event);
    else traces?.get(event.group)?.hearOfLock(event as LockEvent, node.peekMs());
  }

  printed(node: VirtualNode, text: string, source: "app" | "firmware"): void {
    const traces = this.tracesByNode.get(node);
    const failure = traces && source === "firmware" && GIVING_UP.exec(text);
    if (!failure) return;
    const [, lock, error] = failure;
    const waiting = [...traces.values()].flatMap((trace) => trace.unattended(lock));
    const timed = waiting.filter(({ deadlineMs }) => deadlineMs < Infinity);
    const [first] =
      error === "closed" ? waiting : timed.sort((a, b) => a.deadlineMs - b.deadlineMs);
    first?.giveUp();
  }

  handlerEnded(node: VirtualNode): void {
    this.tracesByNode.get(node)?.forEach((trace) => trace.handlerEnded());
  }

  stopping(node: VirtualNode): void {
    this.tracesByNode.get(node)?.forEach((trace) => trace.stop());
    this.tracesByNode.delete(node);
  }

  finish(): Excerpt<ReportMutex> | undefined {
    const kept = [...this.histories.values()]
      .filter((history) => history !== undefined)
      .sort((a, b) => Number(b.hasFailed) - Number(a.hasFailed))
      .slice(0, MUTEXES_MAX);
    if (kept.length === 0) return undefined;
    const bytesMax = (FILE_BYTES_MAX * this.context.share) / kept.length;
    return { items: kept.map((history) => history.finish(bytesMax)), total: this.histories.size };
  }

  private join(node: VirtualNode, { group, id, ids = [] }: Joined): void {
    const sorted = [...ids].sort();
    // Members whose lists differ ignore each other.
    const key = [group, ...sorted].join(" ");
    if (!this.histories.has(key)) this.histories.set(key, this.startHistory(group, sorted));
    const history = this.histories.get(key);
    if (!history) return;
    const onStep = (step: NewStep): void => history.add(step, node.peekMs());
    const traces = this.tracesByNode.get(node) ?? new Map();
    traces.set(group, new MemberTrace(sorted, sorted.indexOf(id), onStep));
    this.tracesByNode.set(node, traces);
  }

  /** The first few are recorded, and the first few that will fail. */
  private startHistory(name: string, ids: string[]): History | undefined {
    const { failures, share } = this.context;
    const failure = failures.find(({ nodes }) => nodes.some((id) => ids.includes(id)));
    const history = new History(name, ids, failure?.atMs, FILE_BYTES_MAX * share);
    const alike = [...this.histories.values()].filter(
      (each) => each?.hasFailed === history.hasFailed,
    );
    return alike.length < MUTEXES_MAX ? history : undefined;
  }
}

function stampIn(event: OrderEvent | undefined): Stamp | undefined {
  return event && "stamp" in event ? event.stamp : undefined;
}
