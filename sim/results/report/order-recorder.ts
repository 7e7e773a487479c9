/** The stamped events that a report draws: the run's last, or those up to a breach of causality. */
import { WIRE_FORMAT } from "../../../firmware/core/wire.js";
import { lineOf, type StampedEvent } from "../../../gateway/services/events/event.js";
import { parseEvent } from "../../../gateway/services/events/parse.js";
import type { Crossing, OrderRecord } from "../../checks/order/record.js";
import { FILE_EVENT_BYTES_MAX, RUN_EVENTS_MAX } from "./limits.js";
import type { Excerpt } from "./page-data.js";

export interface ReportEvent {
  event: StampedEvent;
  /** True time since the start of the run. */
  atMs: number;
  /** The wires through which it is an effect. */
  crossings?: Crossing[];
}

export interface ReportOrder {
  /** The latest, unlike other excerpts. */
  events: Excerpt<ReportEvent>;
  endsAtBreach: boolean;
}

/** `boot` is the board's own count before the first event of that boot. */
type BootedRecord = OrderRecord & { boot: number };

export class OrderRecorder {
  private readonly records: BootedRecord[] = [];
  private readonly lastByLine = new Map<string, BootedRecord>();
  private total = 0;
  private endsAtBreach = false;

  add(record: OrderRecord): void {
    this.total++;
    if (this.endsAtBreach) return;
    this.endsAtBreach = record.breaksCausality;
    // A label that is not text may be anything, and the app may change it later.
    const label = record.label === undefined ? undefined : String(record.label);
    const { stamp, boots } = record;
    const last = this.lastByLine.get(lineOf(stamp));
    const boot = last?.boots === boots ? last.boot : stamp.vector[stamp.node] - 1;
    const kept = { ...record, label, boot };
    this.lastByLine.set(lineOf(stamp), kept);
    const count = this.records.push(kept);
    if (count === 2 * RUN_EVENTS_MAX) this.records.splice(0, RUN_EVENTS_MAX);
  }

  finish(): ReportOrder | undefined {
    const { total, endsAtBreach } = this;
    const items = this.records.slice(-RUN_EVENTS_MAX).flatMap(toEvent);
    return total > 0 ? { events: { items, total }, endsAtBreach } : undefined;
  }
}

/** `share` is the run's part of the file. */
export function condenseOrder(order: ReportOrder, share: number): ReportOrder {
  const { items, total } = order.events;
  let bytesLeft = FILE_EVENT_BYTES_MAX * share;
  const lastCut = items.findLastIndex((item) => (bytesLeft -= JSON.stringify(item).length) < 0);
  return { ...order, events: { items: items.slice(lastCut + 1), total } };
}

/** Read as the gateway would read the board's report, so the page gets only what it can draw. */
function toEvent({
  kind,
  label,
  stamp,
  received,
  atMs,
  crossings,
  boot,
}: BootedRecord): ReportEvent[] {
  const sent = received?.stamp;
  const link = sent ? [sent.node, sent.lamport, sent.life ?? ""] : Number(kind === "send");
  const event = parseEvent(stamp.node, JSON.stringify([WIRE_FORMAT, stamp, label, link]));
  return event
    ? [{ event: { ...event, boot }, atMs, ...(crossings.length > 0 && { crossings }) }]
    : [];
}
