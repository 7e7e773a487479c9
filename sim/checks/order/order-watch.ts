/** One boot of a board that stamps: it extends the message graph, and judges each new stamp. */
import type { Stamp } from "../../../firmware/core/order-api.js";
import type { RunningProbe } from "../../boards/probe.js";
import { formatMs } from "../common/reading.js";
import type { Message, Origin } from "../../engine/broker.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import { countEffect, judgeEffect } from "./anomalies.js";
import { type Comparisons, checkCausality, checkReceipt, checkTime } from "./causality.js";
import { append, hear, type Line, type Occurrence, type Point, reboot } from "./graph.js";
import { labelOf, type OrderRun } from "./order-run.js";
import { Recent } from "../common/recent.js";
import type { Crossing, OrderRecord } from "./record.js";
import { comparisonsOf, copyOf, nowOf, type OrderEvent } from "./probe.js";
import { WireEnds } from "./wire-ends.js";

/** Delivered messages whose handler may be yet to run. */
const INBOX_MESSAGES = 512;
const MARK_FILES = ["driftlock.order0", "driftlock.order1"];
/** Edges that the app may yet give as `at`. */
const EDGES_KEPT = 256;

export class OrderWatch {
  /** Undefined if no wire touches the board. */
  readonly wires: WireEnds | undefined;
  private readonly line: Line;
  private readonly order: Comparisons;
  private readonly inbox = new Recent<Occurrence>(INBOX_MESSAGES);
  /** The running handler's sends, by topic and payload. */
  private outbox: Map<string, Occurrence> | undefined;
  private clockReadMs: number | undefined;
  /** True times, by the board's own stamp. */
  private readonly edges = new Recent<number>(EDGES_KEPT);
  /** The true time of the edge whose handler is running. */
  private edgeMs: number | undefined;
  /** The app's last stamped message. */
  private payload = "";

  constructor(
    private readonly run: OrderRun,
    private readonly node: VirtualNode,
    id: string,
    private readonly probe: RunningProbe,
  ) {
    const isWired = run.trial.world.scenario.wires.some(({ from, to }) =>
      [from.nodeId, to.nodeId].includes(node.id),
    );
    this.wires = isWired ? new WireEnds() : undefined;
    this.line = this.run.lineOf(id, !hasMark(node));
    this.order = comparisonsOf(probe);
    reboot(this.line);
  }

  departing(origin: Origin): void {
    if (this.outbox) this.run.sends.set(origin, this.outbox);
    this.outbox = undefined;
  }

  delivered({ topic, payload, origin }: Message): void {
    const send = this.run.sends.get(origin.first ?? origin)?.get(`${topic} ${payload}`);
    if (send) this.inbox.set(labelOf(send.point.stamp), send);
  }

  watchStarting(stamp: number, edgeMs: number): void {
    this.edges.set(edgeKey(stamp), edgeMs);
    this.edgeMs = edgeMs;
  }

  handlerEnded(): void {
    this.edgeMs = undefined;
  }

  hear(event: OrderEvent): void {
    switch (event.kind) {
      case "clockRead":
        this.clockReadMs = this.node.clockReadMs ?? this.node.localMs();
        return;
      case "payload":
        this.payload = event.text;
        return;
      case "local":
        return void this.add(copyOf(event.stamp), "local", event.label, event.at);
      case "sent":
        return this.sent(copyOf(event.stamp), event.topic, this.payload, event.at);
      case "observed":
        return this.received(copyOf(event.sent), copyOf(event.stamp));
      case "received":
        return this.received(copyOf(event.sent), event.stamp && copyOf(event.stamp), event.topic);
    }
  }

  private sent(stamp: Stamp, topic: string, payload: string, at?: number): void {
    (this.outbox ??= new Map()).set(`${topic} ${payload}`, this.add(stamp, "send", topic, at));
  }

  /** `stamp` is the receipt's, if the module gave one. `observe` has no topic. */
  private received(sent: Stamp, stamp: Stamp | undefined, topic?: string): void {
    const label = labelOf(sent);
    const send = this.inbox.get(label) ?? this.run.occurrences.get(label);
    // An outside node that has heard of no board can make no claim about one.
    if (send || this.namesBoard(sent)) hear(this.line, send?.past);
    for (const id of send ? [] : Object.keys(sent.vector)) {
      if (!this.run.hasLine(id)) this.run.outsideIds.add(id);
    }
    if (stamp) this.add(stamp, "receive", topic, undefined, { id: send?.point.id, stamp: sent });
  }

  private namesBoard({ vector }: Stamp): boolean {
    return Object.keys(vector).some((id) => this.run.hasLine(id) || this.run.trial.world.node(id));
  }

  private add(
    stamp: Stamp,
    kind: OrderRecord["kind"],
    label: unknown,
    at?: number,
    received?: OrderRecord["received"],
  ): Occurrence {
    const { node, run, line } = this;
    const atMs = this.clockReadMs ?? node.localMs();
    const isWaived = run.trial.clocks[node.index].judge?.isWaived ?? false;
    const datedMs = at === undefined ? (this.edgeMs ?? atMs) : this.edges.get(edgeKey(at));
    const point = { id: run.eventCount++, stamp, atMs, datedMs, isWaived };
    line.wasMarked ||= hasMark(node);
    this.clockReadMs = undefined;
    this.checkBounds(point, at === undefined);
    let breach: string | undefined;
    for (const other of run.linesAround(line, stamp)) {
      breach ??= checkCausality(this.order, point, line.past, other, run.mayForget(line, other));
    }
    if (
      received?.id !== undefined &&
      received.stamp.node !== stamp.node &&
      !line.past.hasStranger
    ) {
      breach ??= checkReceipt(this.order, received.stamp, stamp);
    }
    for (const other of run.endsOfOtherEras(point)) breach ??= checkTime(this.order, other, point);
    if (breach !== undefined) run.trial.violate("causality", node, breach);

    const crossings = this.crossingsTo(stamp);
    const breaksCausality = breach !== undefined;
    const { boots } = node;
    run.options.onOrder?.({ ...point, kind, label, boots, received, crossings, breaksCausality });
    const occurrence = append(line, point);
    run.occurrences.set(labelOf(stamp), occurrence);
    return occurrence;
  }

  /** With this, `compareTime` is right for pairs of one era that are never compared, too. */
  private checkBounds({ stamp, atMs, datedMs, isWaived }: Point, spansHandler: boolean): void {
    const { era, earliest = NaN, latest = NaN } = stamp;
    if (era === undefined || isWaived) return;
    const { served } = this.run.trial.world.gateway;
    const untilMs = spansHandler ? atMs : datedMs;
    const missMs = Math.max(
      earliest - served.timeMs(era, datedMs ?? atMs),
      untilMs === undefined ? -Infinity : served.timeMs(era, untilMs) - latest,
    );
    if (missMs <= 0) return;
    const message = `a stamp's bounds miss the time of era ${era} by ${formatMs(missMs)}`;
    this.run.trial.violate("bounds", this.node, message);
  }

  private crossingsTo(stamp: Stamp): Crossing[] {
    if (!this.wires) return [];
    const effect = { stamp, nowMs: nowOf(this.probe) };
    return this.wires.stamped(effect).map(({ wire: { from, to }, cause }) => {
      const verdicts = judgeEffect(this.order, cause, effect);
      countEffect(this.run.anomalies, verdicts);
      const wire = `${from.nodeId}.${from.pin} → ${to.nodeId}.${to.pin}`;
      return { wire, cause: cause.stamp, verdicts };
    });
  }
}

/** The real interpreter prints a fraction with fewer digits than it holds. */
function edgeKey(stamp: number): string {
  return stamp.toFixed(6);
}

function hasMark({ board }: VirtualNode): boolean {
  return MARK_FILES.some((name) => board.storage.files.has(name));
}
